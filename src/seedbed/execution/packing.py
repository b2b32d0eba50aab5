"""Dividing missing fits into jobs: few, because each process imports its libraries, and of equal length."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

CLUSTER_JOB_SECONDS = 300
MINIMUM_JOB_SECONDS = 1
MAXIMUM_LOCAL_JOB_SECONDS = 300
JOBS_PER_CORE = 4
"""A study is split only if it exceeds this fraction of one core's share of the run."""
MINIMUM_DIVIDED_REPEAT_SECONDS = 3
"""The configurations of a shorter repeat stay in one job, where they share cached work."""


@dataclass(frozen=True)
class Batch:
    """Configurations, by hash, that are fitted together over a range of repeats."""

    configurations: dict[str, float]
    """Hash -> the estimated seconds of one repeat."""
    repeats: range

    @cached_property
    def repeat_seconds(self) -> float:
        return sum(self.configurations.values())

    @property
    def seconds(self) -> float:
        return len(self.repeats) * self.repeat_seconds


def pack_by_duration(batches: list[Batch], job_seconds: float) -> list[list[Batch]]:
    return _split_evenly(batches, math.ceil(sum(batch.seconds for batch in batches) / job_seconds))


def pack_for_cores(
    batches: list[Batch], core_count: int, run_seconds: float, has_estimates: bool
) -> list[list[Batch]]:
    """`run_seconds` is the estimate for all fits of the run. Without estimates, every core gets a job."""
    seconds = sum(batch.seconds for batch in batches)
    slice_count = core_count
    if has_estimates:
        share = seconds * core_count * JOBS_PER_CORE / max(run_seconds, seconds)
        slice_count = max(1, min(core_count, math.ceil(share), int(seconds / MINIMUM_JOB_SECONDS)))
    # Each job gets some repeats of every batch, so that jobs are equally long even if estimates are wrong.
    by_batch = [_slice_batch(batch, slice_count) for batch in batches]
    slices = [part for index in range(slice_count) for each in by_batch for part in each[index]]
    return _split_evenly(slices, slice_count * math.ceil(seconds / slice_count / MAXIMUM_LOCAL_JOB_SECONDS))


def _slice_batch(batch: Batch, count: int) -> list[list[Batch]]:
    """`count` slices of about equal duration. Long leftover repeats are divided by configuration."""
    remainder = len(batch.repeats) % count if batch.repeat_seconds >= MINIMUM_DIVIDED_REPEAT_SECONDS else 0
    whole = batch.repeats[: len(batch.repeats) - remainder]
    ranges = (
        whole[len(whole) * index // count : len(whole) * (index + 1) // count] for index in range(count)
    )
    slices = [[replace(batch, repeats=repeats)] if repeats else [] for repeats in ranges]
    single_fits = [
        Batch({key: seconds}, range(repeat, repeat + 1))
        for repeat in batch.repeats[len(whole) :]
        for key, seconds in batch.configurations.items()
    ]
    for parts, fits in zip(slices, _split_evenly(single_fits, count), strict=False):
        parts += fits
    return slices


def _split_evenly(batches: list[Batch], job_count: int) -> list[list[Batch]]:
    """At most `job_count` consecutive groups of about equal duration, cut between repeats."""
    job_seconds = sum(batch.seconds for batch in batches) / job_count
    jobs: dict[int, list[Batch]] = {}
    elapsed = 0.0
    for batch in batches:
        remaining = batch.repeats
        while remaining:
            index = min(int((elapsed + batch.repeat_seconds / 2) / job_seconds), job_count - 1)
            capacity = round(((index + 1) * job_seconds - elapsed) / batch.repeat_seconds)
            count = len(remaining) if index == job_count - 1 else max(capacity, 1)
            part, remaining = replace(batch, repeats=remaining[:count]), remaining[count:]
            jobs.setdefault(index, []).append(part)
            elapsed += part.seconds
    return list(jobs.values())
