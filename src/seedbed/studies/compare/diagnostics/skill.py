"""Test scores that are invariant to class prevalence and to the target's unit, for comparing targets."""

lazy import numpy as np
lazy from scipy.stats import kendalltau

from seedbed.protocols.diagnostic import Trial, register_diagnostic
from seedbed.protocols.metric import METRICS
lazy from seedbed.metrics.scoring import compute_score, get_skill_metrics
lazy from seedbed.results.rows import Rows, build_score_rows
lazy from seedbed.studies.compare.thresholds import predict_labels, select_balanced_threshold


@register_diagnostic("skill")
def record_skill(trial: Trial) -> list[Rows]:
    test, validation = trial.split.test, trial.split.validation
    predicted, class_count = trial.predicted["test"], len(trial.dataset.classes)
    threshold = np.nan
    if class_count == 2 and validation is not None:
        threshold = select_balanced_threshold(validation, trial.predicted["validation"][:, 1])
    one_hot = np.eye(class_count)[predict_labels(predicted, threshold)] if class_count else predicted
    scores = {
        name: compute_score(name, test.y, one_hot if METRICS[name].uses_labels else predicted, test.weights)
        for name in get_skill_metrics(class_count)
    }
    concordance = next(iter(scores.values())) if class_count else compute_concordance(test.y, predicted)
    return [build_score_rows("test", scores | {"concordance": concordance})]


def compute_concordance(y: np.ndarray, predicted: np.ndarray) -> float:
    """The fraction of correctly ordered pairs among those that differ in `y`; ROC-AUC for two classes."""

    def count_untied_pairs(values: np.ndarray) -> float:
        return len(values) ** 2 - np.sum(np.unique(values, return_counts=True)[1].astype(float) ** 2)

    target_pairs, predicted_pairs = count_untied_pairs(y), count_untied_pairs(predicted)
    if not (target_pairs and predicted_pairs):
        return 0.5 if target_pairs else np.nan
    return float(1 + kendalltau(y, predicted).statistic * np.sqrt(predicted_pairs / target_pairs)) / 2
