"""The artifact that refits each target's selected model and stores it."""

from pathlib import Path
from typing import Any

import pandas as pd
import skops.io

from seedbed import layout
from seedbed.files import write_atomically, write_text
from seedbed.fingerprint import get_library_versions
from seedbed.models.refitting import plan_refit
from seedbed.preprocessing.sampling import Sampling
from seedbed.preprocessing.supervised import load_supervised_dataset
from seedbed.protocols.metric import METRICS
from seedbed.protocols.roles import DataReference
from seedbed.results.store import write_table
from seedbed.results.study import StudyResults
from seedbed.studies.compare.stored_model.fitting import fit_predictor
from seedbed.studies.compare.stored_model.manifest import (
    CHECK_FILE,
    TRAINING_FILE,
    Manifest,
    RefitSpec,
    StoredTarget,
)
from seedbed.studies.compare.stored_model.predictor import TablePredictor
from seedbed.studies.compare.submissions.form import get_id_columns

_CHECK_ROW_COUNT = 200


def write_model(study: StudyResults, parameters: dict[str, Any], output: Path) -> None:
    """`output` is the manifest. It is written last, so a directory that has one is complete."""
    references = [DataReference(**data) for data in parameters["data"]]
    frame = pd.read_parquet(layout.get_data_path(references[0].dataset))
    check_rows = frame.iloc[:: -(-len(frame) // _CHECK_ROW_COUNT)].reset_index(drop=True)
    files: dict[str, bytes] = {}
    targets = []
    for index, reference in enumerate(references):
        target, content = _fit_target(study, parameters, reference, check_rows)
        if content is not None:
            target.predictor_file = f"predictor-{index + 1}.skops"
            files[target.predictor_file] = content
        targets.append(target)

    metadata = load_supervised_dataset(references[-1]).metadata
    members = [member["name"] for target in targets for member in target.spec.plan["members"]]
    import_paths = [path for member in members for path in parameters["import_paths"][member]]
    import_paths += filter(None, [references[0].transform])
    manifest = Manifest(
        versions=get_library_versions(),
        plugins=study.metadata["plugins"],
        import_paths=list(dict.fromkeys(import_paths)),
        training_schema=metadata["schema"],
        targets=targets,
    )
    for path in (output, *output.parent.glob("predictor-*.skops")):
        path.unlink(missing_ok=True)
    for name, content in files.items():
        with write_atomically(output.with_name(name)) as partial_path:
            partial_path.write_bytes(content)
    write_table(output.with_name(TRAINING_FILE), frame, {"dataset": metadata})
    write_table(output.with_name(CHECK_FILE), check_rows, {})
    write_text(output, manifest.model_dump_json())


def _fit_target(
    study: StudyResults, parameters: dict[str, Any], reference: DataReference, check_rows: pd.DataFrame
) -> tuple[StoredTarget, bytes | None]:
    task = {"dataset": reference.dataset, "target": str(reference.target)}
    selected = study.get_rows("standings", chosen=True, **task)["model"].item()
    model = parameters["submit"] or selected
    plan = plan_refit(study, parameters["specs"][reference.target], model, **task)
    spec = RefitSpec(
        seed=study.metadata["seed"],
        data=reference.model_dump(mode="json"),
        sampling={key: study.settings[key] for key in Sampling.model_fields},
        plan=plan.model_dump(mode="json"),
    )
    dataset = load_supervised_dataset(reference)
    predictor = fit_predictor(spec, dataset)
    metric = METRICS.get(study.settings["metric"])
    target = StoredTarget(
        target=dataset.get_column_name("target"),
        label=str(reference.target),
        model=model,
        refit=plan.description,
        explanation=_explain_selection(study, task, model, selected, plan.description),
        classes=dataset.classes,
        class_values=_parse_labels(dataset.classes, check_rows[dataset.get_column_name("target")]),
        threshold=_get_threshold(study, task, model) if len(dataset.classes) == 2 else None,
        prefers_probabilities=metric is not None and not metric.uses_labels,
        id_columns=get_id_columns(dataset),
        input_columns=predictor.preprocessor.input_columns,
        spec=spec,
        predictor_file=None,
        check_predictions=predictor.predict(check_rows).tolist(),
    )
    return target, _serialize_predictor(predictor) if plan.is_storable else None


def _serialize_predictor(predictor: TablePredictor) -> bytes | None:
    try:
        return skops.io.dumps(predictor)
    except Exception:  # skops fails in many ways on users' closures and extension types; `predict` refits
        return None


def _parse_labels(labels: list[str], column: pd.Series) -> list[Any]:
    if set(labels) == {"False", "True"}:
        return [label == "True" for label in labels]
    numbers = pd.to_numeric(pd.Series(labels, dtype=object), errors="coerce")
    return numbers.tolist() if column.dtype.kind != "O" and numbers.notna().all() else labels


def _get_threshold(study: StudyResults, task: dict[str, Any], model: str) -> float | None:
    """The median of the repeats' thresholds, which the confusion matrix on the page also shows."""
    outcomes = (
        study.get_table("outcomes", model=model, **task) if study.has_table("outcomes") else pd.DataFrame()
    )
    return float(outcomes["threshold"].median()) if len(outcomes) else None


def _explain_selection(
    study: StudyResults, task: dict[str, Any], model: str, selected: str, refit: str
) -> str:
    if model == selected:
        sentences = [f"{model} has the best mean score on validation rows."]
    else:
        sentences = [f"The setting submit selects {model}; {selected} is the best on validation rows."]
    runs = study.get_rows("runs", model=model, **task)
    wins = runs.get("chosen", pd.Series()).value_counts()
    if study.settings["models"][model].get("search"):
        sentences.append(
            "Each repeat searches separately, so the refit uses the most typical of their best trials "
            f"({refit})."
        )
    elif len(wins) and not f"{refit},".startswith(f"{wins.index[0]},"):
        sentences.append(
            f"The refit uses the candidate with the lowest validation loss over all repeats ({refit}). "
            f"The most frequent winner of a single repeat is another one ({wins.index[0]}, in {wins.iloc[0]} "
            f"of {len(runs)} repeats); a count of wins ignores by how much a candidate wins or loses."
        )
    return " ".join(sentences)
