"""Chooses the offsets of `kernels/offsets.py`. The choice affects only speed and rounding."""

import numpy as np

from seedbed.network.kernels.structs import MIN_MASKED_DEPTH, MIN_MASKED_WIDTH
from seedbed.network.memory_plan import sample_rows

MIN_REPEATED_FRACTION = 0.02  # of non-zero inputs that equal those of the previous sampled row
MIN_COLUMN_GAIN = 0.1  # the fraction of a column by which its offset must increase the zeros


def find_input_offsets(x: np.ndarray, *, vectors: int, batch: int, input_dropout: float) -> np.ndarray | None:
    """Each column's most frequent value, or None unless that speeds up a layer that is `vectors` wide."""
    if vectors < MIN_MASKED_WIDTH or min(x.shape[1], batch) < MIN_MASKED_DEPTH:
        return None
    sample = sample_rows(x)
    repeated_count = np.count_nonzero((sample[1:] == sample[:-1]) & (sample[1:] != 0))
    if repeated_count < MIN_REPEATED_FRACTION * sample.size:  # spares continuous inputs the sort
        return None
    # A value that fills more than a quarter of a column is one of its quartiles.
    quartiles = np.sort(sample, axis=0)[[len(sample) // 4, len(sample) // 2, 3 * len(sample) // 4]]
    fractions, zero_fractions = (sample == quartiles[:, None]).mean(axis=1), (sample == 0).mean(axis=0)
    # A dropped input is no longer zero once an offset is subtracted.
    gains = (1 - input_dropout) * (fractions.max(axis=0) - zero_fractions) - input_dropout
    gains[gains < MIN_COLUMN_GAIN] = 0
    density = (1 - input_dropout) * (1 - zero_fractions.mean())
    overhead = 0.1 + 2 / batch  # as a density: the subtraction, sampling error and the extra row
    max_masked_density = 0.7 - 1 / vectors  # measured: denser products are as fast without masks
    if density - gains.mean() + overhead > min(density, max_masked_density):
        return None
    return np.where(gains > 0, quartiles[fractions.argmax(axis=0), np.arange(x.shape[1])], 0)
