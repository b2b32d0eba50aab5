"""The chapter's sweep against a plain `pinv` loop, and a ridge path against one fit.

Run `python benchmarks/double_descent.py`. Add `--belkin` to also fit 10,000 rows with up to 60,000
features, which takes about ten minutes, and report the peak memory.
"""

import argparse
import resource
from collections.abc import Callable
from functools import partial

import numpy as np
from sklearn.datasets import load_digits
from timing import describe_hardware, measure_cpu_seconds, restart_on_one_core

from seedbed.datasets.idx_files import load_idx
from seedbed.preprocessing.subsets import draw_data_split
from seedbed.preprocessing.supervised import SupervisedDataset
from seedbed.streams import Streams
from seedbed.studies.double_descent.base import Setup
from seedbed.studies.double_descent.random_features import fit_size
from seedbed.studies.double_descent.ridge_path import fit_path
from seedbed.studies.double_descent.solver.draws import Draw, build_draw, build_feature_map
from seedbed.studies.double_descent.solver.features import BLOCK_SIZE
from seedbed.studies.double_descent.solver.scoring import TargetEncoding

SIZES = np.unique(np.geomspace(5, 3000, 36).astype(int)).tolist()
REPEATS, ROUNDS = 20, 5
CHAPTER = Setup(n_train=100, n_test=500, stratify=False)


def build_dataset(pixels: np.ndarray, labels: np.ndarray) -> SupervisedDataset:
    names = [str(column) for column in range(pixels.shape[1])]
    metadata = {"pixel_max": 1, "image_shape": [round(len(names) ** 0.5)] * 2}  # images are not standardized
    return SupervisedDataset(pixels, names, labels.astype(int), list("0123456789"), metadata)


def draw_repeat(dataset: SupervisedDataset, setup: Setup, repeat: int) -> Draw:
    streams = Streams(0, repeat)
    split = draw_data_split(dataset, setup, streams)
    features = build_feature_map(setup, streams.seed("start"), split.train.x)
    return build_draw(split, TargetEncoding.fit(split.train.y, 10), features, streams)


def compute_test_errors(draw: Draw, sizes: list[int], singular_value: bool = True) -> list[float]:
    """From the whole fits of a study: with training scores, losses, rank and coefficient norm."""
    labels = draw.scorer.labels
    (row,) = np.flatnonzero((labels["split"] == "test") & (labels["metric"] == "error"))
    return [fit_size(draw, size, singular_value)["scores"][0]["value"][row] for size in sizes]


def run_seedbed_sweep(dataset: SupervisedDataset, repeat: int, singular_value: bool = False) -> list[float]:
    return compute_test_errors(draw_repeat(dataset, CHAPTER, repeat), SIZES, singular_value)


def compute_pinv_error(
    dataset: SupervisedDataset, train: np.ndarray, test: np.ndarray, weights: np.ndarray, offsets: np.ndarray
) -> float:
    seen, unseen = (np.maximum(0, dataset.inputs[rows] @ weights + offsets) for rows in (train, test))
    coefficients = np.linalg.pinv(seen) @ np.eye(10)[dataset.y[train]]
    return float(np.mean((unseen @ coefficients).argmax(axis=1) != dataset.y[test]))


def run_pinv_sweep(dataset: SupervisedDataset, repeat: int) -> list[float]:
    """As the chapter does it: rows and features are drawn for each size."""
    errors = []
    for size in SIZES:
        rng = np.random.default_rng(repeat)
        train, test = np.split(rng.permutation(len(dataset.y))[:600], [100])
        errors.append(
            compute_pinv_error(
                dataset, train, test, rng.normal(0, 1 / 8, (64, size)), rng.normal(0, 0.5, size)
            )
        )
    return errors


def run_pinv_sweep_on_seedbed_draws(dataset: SupervisedDataset, repeat: int) -> list[float]:
    draw = draw_repeat(dataset, CHAPTER, repeat)
    weights = np.vstack(
        [draw.features.draw_weights(block, 64) for block in range(SIZES[-1] // BLOCK_SIZE + 1)]
    )
    train, test = draw.split.train.rows, draw.split.test.rows
    return [
        compute_pinv_error(dataset, train, test, weights[:size, :-1].T, weights[:size, -1]) for size in SIZES
    ]


def time_in_turns(*works: Callable[[int], object], repeats: int) -> np.ndarray:
    """Each one's CPU seconds for all repeats. They take turns, and each repeat counts at its fastest."""
    seconds = [
        [[measure_cpu_seconds(partial(work, repeat))[0] for work in works] for repeat in range(repeats)]
        for _ in range(ROUNDS)
    ]
    return np.min(seconds, axis=0).sum(axis=0)


def report_sweep(digits: SupervisedDataset) -> None:
    sweeps = {
        "errors, losses, rank, norm": partial(run_seedbed_sweep, digits),
        "the same and smallest singular values": partial(run_seedbed_sweep, digits, singular_value=True),
    }
    plain, *ours = time_in_turns(partial(run_pinv_sweep, digits), *sweeps.values(), repeats=REPEATS)
    expected = np.array([run_pinv_sweep_on_seedbed_draws(digits, repeat) for repeat in range(REPEATS)])
    print(f"| {len(SIZES)} sizes x {REPEATS} repeats | CPU ms | Speedup | Largest difference in test error |")
    print("|---|---|---|---|")
    print(f"| `pinv` loop: test errors | {1e3 * plain:,.0f} | | |")
    for (name, sweep), seconds in zip(sweeps.items(), ours, strict=True):
        difference = np.abs(expected - [sweep(repeat) for repeat in range(REPEATS)]).max()
        print(f"| seedbed: {name} | {1e3 * seconds:,.0f} | {plain / seconds:.1f} | {difference:.3f} |")
    print()


def report_ridge(digits: SupervisedDataset) -> None:
    print("| Training rows x features | One penalty, ms | 20 penalties, ms | Ratio |")
    print("|---|---|---|---|")
    for rows, size in ((100, 120), (100, 3000), (1000, 1000), (1000, 3000)):
        setup = Setup(n_train=rows, n_validation=200, n_test=500)

        def path(count: int, repeat: int, setup: Setup = setup, size: int = size) -> object:
            return fit_path(draw_repeat(digits, setup, repeat), size, np.geomspace(1e-4, 1e2, count))

        repeats = 1000 // rows
        one, twenty = 1e3 * time_in_turns(partial(path, 1), partial(path, 20), repeats=repeats) / repeats
        print(f"| {rows:,} x {size:,} | {one:.1f} | {twenty:.1f} | {twenty / one:.2f} |")


def report_belkin() -> None:
    images, labels, _, _ = load_idx("mnist", ())
    setup = Setup(n_train=10_000, n_test=10_000, feature_map="fourier", bandwidth=5)
    draw = draw_repeat(build_dataset(images, labels), setup, 0)
    print("\n| Fourier features on 10,000 MNIST images | Test error | Seconds | Peak memory so far, GB |")
    print("|---|---|---|---|")
    for size in (2500, 10_000, 12_500, 60_000):
        seconds, (error,) = measure_cpu_seconds(partial(compute_test_errors, draw, [size]))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
        print(f"| {size:,} | {error:.1%} | {seconds:.0f} | {peak:.1f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--belkin", action="store_true")
    belkin = parser.parse_args().belkin
    restart_on_one_core()
    pixels, labels = load_digits(return_X_y=True)
    digits = build_dataset(pixels / 16, labels)
    print(f"{describe_hardware('numpy', 'scipy')}\n")
    report_sweep(digits)
    report_ridge(digits)
    if belkin:
        report_belkin()


if __name__ == "__main__":
    main()
