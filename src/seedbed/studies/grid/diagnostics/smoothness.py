"""The roughness of the first layer's weights as images, and that of the training images.

Roughness is one minus the correlation of adjacent pixels: 0 for a smooth image, 1 for noise. It depends on
the resolution, so the reference is each class's mean image minus the overall mean.
"""

lazy import numpy as np

from seedbed.protocols.diagnostic import Trial, register_diagnostic
lazy from seedbed.results.rows import Rows
lazy from seedbed.studies.grid.diagnostics.image_utils import get_image_shape
lazy from seedbed.studies.grid.diagnostics.network_utils import get_trained_network, get_training_rows

MAX_ROWS = 5000


@register_diagnostic("smoothness", requires=("plain_network", "images"))
def record_smoothness(trial: Trial) -> list[Rows]:
    images, labels = get_training_rows(trial, MAX_ROWS)  # bytes serve too: roughness is invariant to scale
    class_means = np.array([images[labels == label].mean(axis=0) for label in np.unique(labels)])
    # The weights of a nearly constant pixel keep their initial values, and say nothing about training.
    is_active = (np.mean(images > images.min(axis=0), axis=0) > 0.05).reshape(get_image_shape(trial))
    return [
        {
            "weight_roughness": compute_roughness(get_trained_network(trial).weights[0].T, is_active),
            "stroke_roughness": compute_roughness(class_means - images.mean(axis=0), is_active),
        }
    ]


def compute_roughness(images: np.ndarray, is_active: np.ndarray) -> float:
    """Over the pixels where `is_active`; NaN if no two of them are adjacent."""
    if not (is_active[1:] & is_active[:-1]).any() and not (is_active[:, 1:] & is_active[:, :-1]).any():
        return np.nan
    pixels = np.where(is_active, images.reshape(-1, *is_active.shape), np.nan)
    pixels -= np.nanmean(pixels, axis=(1, 2), keepdims=True)
    differences = np.concatenate([np.diff(pixels, axis=axis).ravel() for axis in (1, 2)])
    return float(np.nanmean(differences**2) / (2 * np.nanmean(pixels**2)))
