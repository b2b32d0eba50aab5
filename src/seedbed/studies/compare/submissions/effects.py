"""Whether an attempt is better than the previous one, by a paired test on validation rows.

The scores are out-of-fold, so that early stopping, tuning and ensemble weights do not inflate them.
Test rows take no part: choosing among attempts by them would bias the reported test scores.
"""

from typing import Any

import numpy as np
import pandas as pd

from seedbed import formatting
from seedbed.fingerprint import hash_values
from seedbed.metrics.scoring import get_direction
from seedbed.preprocessing.sampling import Sampling
from seedbed.preprocessing.splitting import split_rows
from seedbed.preprocessing.supervised import load_supervised_dataset
from seedbed.protocols.roles import DataReference
from seedbed.results.frames import select_rows
from seedbed.results.study import StudyResults
from seedbed.stats.intervals import ALPHA
from seedbed.stats.paired import Difference, compare_resampled
from seedbed.streams import Streams
from seedbed.studies.compare.stored_model.manifest import StoredTarget
from seedbed.studies.compare.submissions.changes import Attempt, read_json_column
from seedbed.studies.grid.configuration_scores import compare_on_blocks
from seedbed.studies.grid.statements import format_interval
from seedbed.text import format_count


def collect_validation_scores(study: StudyResults, target: StoredTarget) -> dict[str, Any]:
    """What a later attempt needs for the paired test, in the types of JSON."""
    dataset = load_supervised_dataset(DataReference(**target.spec.data))
    sampling = Sampling(**target.spec.sampling)
    first, second = (
        np.sort(split_rows(dataset, sampling, Streams(target.spec.seed, repeat).rng("split")).validation)
        for repeat in (0, 1)
    )
    weights = None if dataset.weights is None else dataset.weights[first].tolist()
    runs = study.get_rows("runs", target=target.label, model=target.model)
    scores = study.get_table("selection", target=target.label)
    blocks = pd.DataFrame()
    if (is_fixed := np.array_equal(first, second)) and study.has_table("validation_blocks"):
        blocks = study.get_table("validation_blocks", target=target.label)
    return {
        "split_key": hash_values(first.tolist(), second.tolist(), dataset.y[first].tolist(), weights),
        "is_fixed": is_fixed,
        "size_ratio": float((runs["n_validation"] / runs["n_train"]).mean()),
        "scores": scores[["model", "repeat", "metric", "value"]].to_dict("list"),
        "blocks": blocks.to_dict("list"),
    }


def describe_effect(before: Attempt, after: Attempt, changed_models: list[str]) -> dict[str, Any]:
    """The test of the submitted models as columns, with `effect` in words, also for `changed_models`."""
    old, new = read_json_column(before, "validation_scores"), read_json_column(after, "validation_scores")
    reference = f"attempt {before['attempt']}"
    if not old:
        return {"effect": f"No paired test: {reference} was recorded without its scores for each repeat."}
    if old["split_key"] != new["split_key"]:
        return {"effect": f"No paired test: {reference} has other validation rows, targets or weights."}
    shared_metrics = [name for name in new["scores"]["metric"] if name in old["scores"]["metric"]]
    if not shared_metrics:
        return {"effect": f"No paired test: {reference} has another task."}
    # An optional metric is computed only on request, so one of the two attempts may lack it.
    metric = next(
        name for name in (after["metric"], before["metric"], *shared_metrics) if name in shared_metrics
    )
    difference = _compare_models(old, before["model"], new, after["model"], metric)
    conclusion = _classify_difference(difference, metric)
    answer = {
        "better": "It helped",
        "worse": "It made the submitted model worse",
        "identical": "It did not change the submitted model's validation scores",
        "undecided": "It is not shown to help or to harm",
    }[conclusion]
    sentences = [f"{answer}{'' if conclusion == 'identical' else _format_evidence(difference, metric)}."]
    for model in changed_models:
        if not model == before["model"] == after["model"]:
            own = _compare_models(old, model, new, model, metric)
            relation = {
                "better": "better than",
                "worse": "worse than",
                "identical": "the same as",
                "undecided": "not distinguishable from",
            }[_classify_difference(own, metric)]
            sentences.append(f"{model} itself is {relation} before{_format_evidence(own, metric)}.")
    _, low, high, _ = difference.estimate
    statistics = {"difference": difference.mean, "low": low, "high": high, "p_value": difference.p_value}
    return {"effect": " ".join(sentences), "conclusion": conclusion, **statistics}


def _compare_models(
    old: dict[str, Any], old_model: str, new: dict[str, Any], new_model: str, metric: str
) -> Difference:
    def select_sides(table: str) -> list[pd.DataFrame]:
        sides = ((new, new_model), (old, old_model))
        return [select_rows(pd.DataFrame(side[table]), model=model, metric=metric) for side, model in sides]

    new_scores, old_scores = (
        rows.set_index("repeat")["value"].astype(float) for rows in select_sides("scores")
    )
    differences = (new_scores - old_scores).dropna()
    if not new["is_fixed"]:
        return compare_resampled(differences, new["size_ratio"])
    if old["blocks"] and new["blocks"]:
        new_blocks, old_blocks = select_sides("blocks")
        return compare_on_blocks(differences, new_blocks, old_blocks, new["size_ratio"])
    # Repeats on the same rows say nothing about other rows, so there is no interval.
    return compare_resampled(differences, np.nan)


def _classify_difference(difference: Difference, metric: str) -> str:
    if difference.n and difference.mean == 0 and not difference.repeat_variance > 0:
        return "identical"
    if difference.p_value < ALPHA:
        return "better" if difference.mean * get_direction(metric) > 0 else "worse"
    return "undecided"


def _format_evidence(difference: Difference, metric: str) -> str:
    mean = formatting.format_difference(difference.mean, metric)
    interval = format_interval(difference.estimate.low, difference.estimate.high, metric)
    return (
        f": validation {formatting.get_metric_label(metric)} changed by {mean} "
        f"({interval}; paired over {format_count(difference.n, 'repeat')})"
    )
