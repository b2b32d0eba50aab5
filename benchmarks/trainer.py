"""Time the trainer beside scikit-learn, PyTorch and JAX on one core, and print Markdown tables.

python benchmarks/trainer.py                             everything, in about ten minutes
python benchmarks/trainer.py digits drawn --peers jax    a subset
python benchmarks/trainer.py --chart docs/images/speed.png
"""

import argparse
import math
import os
import statistics
import sys
import tempfile
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from peers import Layers, Run, prepare_pytorch, prepare_scikit_learn, prepare_seedbed
from timing import describe_hardware, measure_cpu_seconds, measure_min_cpu_seconds, restart_on_one_core
from trainer_workloads import Workload, draw_workloads, get_named_workloads

from seedbed.network.compiling import compile_kernels, load_kernels
from seedbed.network.model import Network

PEERS = {"sklearn": "scikit-learn", "torch": "torch", "jax": "jax"}  # module -> distribution
ROUND_COUNT = 5
SLOW_PEER_FACTOR = 1.5  # a peer this many times slower than another is timed in only one round
MAPPED_SEEDS = 8
MAPPED_SECONDS = 2.0  # a fit that takes JAX longer than an eighth of this is mapped over fewer seeds
LEGEND = (
    "CPU milliseconds for one seed in float32, with the final training loss in brackets. The speedup is over "
    "the fastest peer. The last column sets seedbed against this core's {rate:.0f} GFLOP/s for large "
    "matrix products; skipping zero inputs can take it above 100%."
)


class Timing(NamedTuple):
    seconds: float  # per seed
    loss: float  # on the training rows, by one formula for all libraries
    setup_seconds: float


Timings = dict[str, Timing]  # by library


@dataclass
class Implementation:
    """One way to run a workload, and its minimum time so far."""

    library: str
    run: Run
    setup_seconds: float
    seconds: float = math.inf  # per seed
    fits: Sequence[Layers] = ()

    def measure_round(self, budget: float) -> None:
        seconds, self.fits = measure_min_cpu_seconds(self.run, budget)
        self.seconds = min(self.seconds, seconds / len(self.fits))

    def get_timing(self, workload: Workload) -> Timing:
        details = {"classes": workload.classes, "input_scale": workload.input_scale}
        networks = [Network.from_layers(workload.settings, *fit, **details) for fit in self.fits]
        loss = statistics.mean(network.loss(*workload.load()) for network in networks)
        return Timing(self.seconds, loss, self.setup_seconds)


def measure_all(workload: Workload, peers: list[str], budget: float) -> Timings:
    """The libraries run in interleaved rounds, so that varying machine load affects all of them."""
    workload.load()
    implementations: list[Implementation] = []

    def add_implementation(library: str, prepare: Callable[[Workload], Run | None]) -> None:
        setup_seconds, run = measure_cpu_seconds(partial(prepare, workload))
        if run is not None:
            implementations.append(Implementation(library, run, setup_seconds))
            implementations[-1].measure_round(budget / ROUND_COUNT)

    add_implementation("seedbed", prepare_seedbed)
    if "sklearn" in peers:
        add_implementation("scikit-learn", prepare_scikit_learn)
    if "torch" in peers:
        add_implementation("PyTorch", prepare_pytorch)
    if "jax" in peers:
        from peers_jax import COMPILER_OPTIONS, is_accepted, prepare_jax

        for options in filter(is_accepted, COMPILER_OPTIONS):
            add_implementation("JAX scan", partial(prepare_jax, seeds=1, options=options))
            seeds = min(MAPPED_SEEDS, max(3, int(MAPPED_SECONDS / implementations[-1].seconds)))
            add_implementation("JAX vmap", partial(prepare_jax, seeds=seeds, options=options))

    fastest_peer = min((implementation.seconds for implementation in implementations[1:]), default=math.inf)
    fast_implementations = [
        implementation
        for implementation in implementations
        if implementation.seconds < SLOW_PEER_FACTOR * fastest_peer
    ]
    for implementation in fast_implementations * (ROUND_COUNT - 1):
        implementation.measure_round(budget / ROUND_COUNT)
    slowest_first = sorted(
        implementations, key=lambda implementation: -implementation.seconds
    )  # a library's fastest variant is kept
    return {implementation.library: implementation.get_timing(workload) for implementation in slowest_first}


def compute_speedup(timings: Timings) -> float:
    """How many times faster seedbed is than the fastest peer."""
    others = [timing.seconds for library, timing in timings.items() if library != "seedbed"]
    return min(others, default=np.nan) / timings["seedbed"].seconds


def measure_matmul_rate() -> float:
    """Operations a second of BLAS on large float32 matrices: about the most that this core can do."""
    square = np.ones((1536, 1536), np.float32)
    return 2 * len(square) ** 3 / measure_min_cpu_seconds(lambda: square @ square)[0]


def measure_compilation_seconds() -> float:
    with tempfile.TemporaryDirectory() as directory, patch.dict(os.environ, SEEDBED_CACHE=directory):
        return measure_cpu_seconds(compile_kernels)[0]


def print_table(results: list[tuple[Workload, Timings]], rate: float) -> None:
    libraries = list(dict.fromkeys(name for _, timings in results for name in timings))
    libraries.sort(key=["seedbed", "scikit-learn", "PyTorch", "JAX scan", "JAX vmap"].index)
    print(f"\n| Workload | {' | '.join(libraries)} | Speedup | Fraction of peak |")
    print("|---" + "|--:" * (len(libraries) + 2) + "|")
    for workload, timings in results:
        cells = [
            f"{1000 * timings[name].seconds:,.1f} ({timings[name].loss:.3f})"
            if name in timings
            else "no dropout"
            for name in libraries
        ]
        peak_fraction = workload.operations / timings["seedbed"].seconds / rate
        print(
            f"| {workload.title} | {' | '.join(cells)} | {compute_speedup(timings):.1f}x | "
            f"{peak_fraction:.0%} |"
        )


def draw_chart(results: list[tuple[Workload, Timings]], hardware: str, path: Path) -> None:
    """Each library's speed relative to seedbed's; the drawn workloads as one geometric mean."""
    from matplotlib.figure import Figure

    groups: dict[str, list[Timings]] = {}
    for workload, timings in results:
        drawn = workload.key.startswith("drawn")
        groups.setdefault("Random shapes, geometric mean" if drawn else workload.title, []).append(timings)
    colors = {"seedbed": "#0072B2", "JAX": "#E69F00", "PyTorch": "#CC79A7", "scikit-learn": "#999999"}
    measured = " ".join(name for _, timings in results for name in timings)
    colors = {library: color for library, color in colors.items() if library in measured}
    spacing = 0.8 / len(colors)
    figure = Figure(figsize=(8, 1.2 + 0.75 * len(groups)), layout="constrained")
    axes = figure.subplots()
    for index, (library, color) in enumerate(colors.items()):
        bars = {}
        for row, group in enumerate(groups.values()):
            times = [
                [t.seconds / ts["seedbed"].seconds for name, t in ts.items() if library in name]
                for ts in group
            ]
            if ratios := [min(variants) for variants in times if variants]:
                bars[row + spacing * (index + 0.5) - 0.4] = 1 / statistics.geometric_mean(ratios)
        if bars:
            drawn_bars = axes.barh(
                list(bars), list(bars.values()), 0.95 * spacing, color=color, label=library
            )
            if library != "seedbed":
                labels = [f"{1 / speed:.1f}× slower" for speed in bars.values()]
                axes.bar_label(drawn_bars, labels, padding=3, fontsize=8)
    axes.set_yticks(range(len(groups)), [title.replace(", ", "\n", 1) for title in groups], fontsize=9)
    axes.invert_yaxis()
    axes.set_xlabel("Seeds per CPU second, relative to seedbed")
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(axis="y", length=0)
    axes.margins(x=0.02, y=0.02)
    figure.legend(loc="outside upper right", ncols=len(colors), frameon=False)
    figure.supxlabel(f"Fastest of repeated fits. {hardware}".replace("; ", "\n"), fontsize=7, color="#555555")
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=150)


def parse_arguments() -> argparse.Namespace:
    keys = [*(workload.key for workload in get_named_workloads()), "drawn", "compile"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=keys, help=f"any of {', '.join(keys)}, or such as drawn3")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=[p for p in PEERS if find_spec(p)])
    parser.add_argument("--seed", type=int, default=0, help="draws other random workloads")
    parser.add_argument("--budget", type=float, default=1.0, help="seconds of repeats for each timing")
    parser.add_argument("--chart", type=Path, help="where to draw the result")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - {*keys, *(workload.key for workload in draw_workloads(0))}:
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    if missing := [peer for peer in arguments.peers if not find_spec(peer)]:
        parser.error(f"not installed: {', '.join(missing)}")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    restart_on_one_core()
    load_kernels("float32")
    hardware, rate = (
        describe_hardware("numba", *(PEERS[peer] for peer in arguments.peers)),
        measure_matmul_rate(),
    )
    results = []
    for workload in get_named_workloads() + draw_workloads(arguments.seed):
        if {workload.key, workload.key.rstrip("0123456789")} & set(arguments.parts):
            print(workload.title, file=sys.stderr)
            results.append((workload, measure_all(workload, arguments.peers, arguments.budget)))

    print(f"{hardware}.\n")
    print(textwrap.fill(LEGEND.format(rate=rate / 1e9), 100))
    if named := [result for result in results if not result[0].key.startswith("drawn")]:
        print_table(named, rate)
    if drawn := [result for result in results if result[0].key.startswith("drawn")]:
        print_table(drawn, rate)
        if arguments.peers:
            speedups = [compute_speedup(timings) for _, timings in drawn if len(timings) > 1]
            mean, minimum = statistics.geometric_mean(speedups), min(speedups)
            print(
                f"\nSpeedup on these (seed {arguments.seed}): geometric mean {mean:.1f}x, minimum "
                f"{minimum:.1f}x."
            )

    print("\n| Compilation, not counted above | CPU seconds |\n|---|--:|")
    if "compile" in arguments.parts:
        print(f"| seedbed, once for all shapes and both precisions | {measure_compilation_seconds():.1f} |")
    for library in ("JAX scan", "JAX vmap"):
        if setups := [timings[library].setup_seconds for _, timings in results if library in timings]:
            print(f"| {library}, for each shape (median) | {statistics.median(setups):.1f} |")
    if arguments.chart:
        draw_chart(results, hardware, arguments.chart)


if __name__ == "__main__":
    main()
