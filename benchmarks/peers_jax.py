"""Each workload in JAX: the whole fit is one compiled scan, for one seed or mapped over several."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from peers import Layers, Run, initialize_glorot
from trainer_workloads import Workload

jax.config.update("jax_cpu_enable_async_dispatch", False)

FAST_MATH = {"xla_cpu_enable_fast_math": True, "xla_cpu_enable_fast_min_max": True}
# XLA's calls into YNNPACK speed up some shapes and slow down others, so both ways are tried.
COMPILER_OPTIONS = [FAST_MATH, FAST_MATH | {"xla_cpu_experimental_ynn_fusion_type": ""}]


def is_accepted(options: dict[str, Any]) -> bool:
    """Whether this version of XLA knows the options."""
    try:
        jax.jit(jnp.negative).lower(1.0).compile(options)
    except jax.errors.JaxRuntimeError:
        return False
    return True


def _build_fit_function(workload: Workload) -> Any:
    settings, classes, batch = workload.settings, workload.classes, workload.batch
    activation = {"relu": jax.nn.relu, "sigmoid": jax.nn.sigmoid, "tanh": jnp.tanh}[settings.activation]
    rate, keep = settings.learning_rate, 1 - settings.dropout

    def compute_loss(parameters: Any, x: Any, y: Any, key: Any) -> Any:
        (*weights, last_weights), (*biases, last_biases) = parameters
        a = x.astype(jnp.float32) * workload.input_scale
        for layer, (w, b) in enumerate(zip(weights, biases, strict=True)):
            a = activation(a @ w + b)
            if settings.dropout:
                a = jnp.where(
                    jax.random.bernoulli(jax.random.fold_in(key, layer), keep, a.shape), a / keep, 0
                )
        z = a @ last_weights + last_biases
        if classes > 2:
            return -(jax.nn.log_softmax(z) * jax.nn.one_hot(y, classes)).sum(axis=1).mean()
        if classes:
            return (jax.nn.softplus(z[:, 0]) - y * z[:, 0]).mean()
        return ((z[:, 0] - y) ** 2).mean() / 2

    def fit(start: Any, orders: Any, key: Any, x: Any, y: Any) -> Any:
        def step(state: Any, rows: Any) -> Any:
            parameters, means, squares, count = state
            chosen = (x, y) if rows is None else (x.at[rows].get(mode="promise_in_bounds"), y[rows])
            gradient = jax.grad(compute_loss)(parameters, *chosen, jax.random.fold_in(key, count))
            count += 1
            if settings.optimizer == "sgd":
                return (
                    jax.tree.map(lambda p, g: p - rate * g, parameters, gradient),
                    means,
                    squares,
                    count,
                ), None
            means = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, means, gradient)
            squares = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, squares, gradient)
            size = rate * jnp.sqrt(1 - 0.999**count) / (1 - 0.9**count)
            parameters = jax.tree.map(
                lambda p, m, v: p - size * m / (jnp.sqrt(v) + 1e-8), parameters, means, squares
            )
            return (parameters, means, squares, count), None

        def epoch(state: Any, order: Any) -> Any:
            full_batch_rows = len(order) // batch * batch
            state, _ = jax.lax.scan(step, state, order[:full_batch_rows].reshape(-1, batch))
            return step(state, order[full_batch_rows:]) if full_batch_rows < len(order) else (state, None)

        zeros = jax.tree.map(jnp.zeros_like, start) if settings.optimizer == "adam" else None
        state, _ = jax.lax.scan(
            step if orders is None else epoch, (start, zeros, zeros, 0), orders, settings.epochs
        )
        return state[0]

    return fit


def prepare_jax(workload: Workload, seeds: int, options: dict[str, Any]) -> Run:
    """Compiles now. numpy draws the batch orders, because JAX shuffles by sorting, which is far slower."""
    x, y = workload.load()

    def draw_initial_state(seed: int) -> Any:
        random = np.random.default_rng(seed)
        start = initialize_glorot(workload.sizes, random)
        if workload.batch == len(x):
            return start, None
        orders = [random.permutation(len(x)) for _ in range(workload.settings.epochs)]
        return start, np.array(orders, dtype=np.int32)

    def build_arguments() -> Any:
        key = jax.random.key(0)
        data = (
            x if x.dtype == np.uint8 else x.astype(np.float32),
            y.astype(np.int32 if workload.classes else np.float32),
        )
        if seeds == 1:
            return *draw_initial_state(0), key, *data
        stacked = jax.tree.map(lambda *parts: np.stack(parts), *map(draw_initial_state, range(seeds)))
        return *stacked, jax.random.split(key, seeds), *data

    fit = _build_fit_function(workload)
    fit = fit if seeds == 1 else jax.vmap(fit, in_axes=(0, 0, 0, None, None))
    compiled = jax.jit(fit).lower(*build_arguments()).compile(options)

    def run() -> list[Layers]:
        fitted = jax.device_get(compiled(*build_arguments()))
        return [fitted] if seeds == 1 else [jax.tree.map(lambda p, s=s: p[s], fitted) for s in range(seeds)]

    return run
