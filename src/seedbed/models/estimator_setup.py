"""Constructing a user's estimator, and setting its seeds and thread counts."""

from copy import deepcopy
from typing import Any

from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, TargetEncoder

from seedbed.config.validation import require_choice
from seedbed.errors import InputError
from seedbed.hardware import get_job_threads
from seedbed.models.user_code import MAX_SEED, accepts_keyword, get_parameters, translate_user_errors
from seedbed.plugins import import_object
from seedbed.streams import derive_child_seed

_COLUMN_STEPS = (ColumnTransformer, FunctionTransformer, OneHotEncoder, OrdinalEncoder, TargetEncoder)


def build_estimator(import_path: str, params: dict[str, Any]) -> Any:
    """A new, unfitted estimator. Each of `params` goes to the class or factory, or else to `set_params`."""
    source, params = import_object(import_path), deepcopy(params)
    is_instance = hasattr(source, "fit") and not isinstance(source, type)
    if not is_instance and not callable(source):
        raise InputError(f"estimator: '{import_path}' is a {type(source).__name__}, not a class or function")
    with translate_user_errors():
        if is_instance:
            estimator = clone(source, safe=False)
        else:
            names = [name for name in params if "__" not in name and accepts_keyword(source, name)]
            defaults = {name: parameter.default for name, parameter in get_parameters(source).items()}
            estimator = source(**_restore_tuples({name: params.pop(name) for name in names}, defaults))
        if not hasattr(estimator, "fit") or not _is_predictor(estimator):
            raise InputError(
                f"estimator: '{import_path}' gives a {type(estimator).__name__}, which lacks `fit` or "
                "`predict`"
            )
        if params:
            _set_params(estimator, params, [] if is_instance else list(get_parameters(source)), import_path)
    return estimator


def _set_params(
    estimator: Any, params: dict[str, Any], source_parameters: list[str], import_path: str
) -> None:
    try:
        estimator.set_params(**_restore_tuples(params, _get_params(estimator)))
    except ValueError, AttributeError:
        for name in params:
            valid_names = [*source_parameters, *_get_params(estimator)]
            require_choice(f"params of '{import_path}'", "parameter", name, valid_names)
        raise


def _restore_tuples(params: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    """YAML has no tuples, and scikit-learn rejects a list for a parameter such as `ngram_range`."""
    return {
        name: tuple(value) if isinstance(value, list) and isinstance(defaults.get(name), tuple) else value
        for name, value in params.items()
    }


def _get_params(estimator: Any, deep: bool = True) -> dict[str, Any]:
    return estimator.get_params(deep=deep) if hasattr(estimator, "get_params") else {}


def list_components(estimator: Any) -> list[Any]:
    """`estimator`, then all nested estimators and cross-validation splitters in breadth-first order."""
    pending, components = [estimator], {}
    for value in pending:
        if isinstance(value, dict | list | tuple):
            pending += value.values() if isinstance(value, dict) else value
        elif (
            id(value) not in components
            and not isinstance(value, type)
            and (hasattr(value, "fit") or hasattr(value, "get_n_splits"))
        ):
            components[id(value)] = value
            pending += _get_params(value, deep=False).values()
    return list(components.values())


def _set_parameter(component: Any, name: str, value: Any) -> None:
    if name in _get_params(component, deep=False):
        component.set_params(**{name: value})
    else:
        setattr(component, name, value)


def set_random_states(estimator: Any, seed: int) -> None:
    """Give each component a `random_state` of its own. A fixed one would hide the variance over seeds."""
    with translate_user_errors():
        components = [each for each in list_components(estimator) if hasattr(each, "random_state")]
        for index, component in enumerate(components):
            is_ordered_splitter = hasattr(component, "get_n_splits") and not getattr(
                component, "shuffle", True
            )
            if not is_ordered_splitter:
                _set_parameter(component, "random_state", derive_child_seed(seed, index) % MAX_SEED)


def set_threads(estimator: Any) -> None:
    """Replace each unset or negative `n_jobs`: the outermost predictor gets the job's threads, others one."""
    threads = get_job_threads()
    with translate_user_errors():
        for component in list_components(estimator):
            n_jobs = _get_params(component, deep=False).get("n_jobs", 1)
            if n_jobs is not None and n_jobs > 0:
                continue
            count = threads if _is_predictor(component) else 1
            threads = 1 if count > 1 else threads
            # None means one thread in scikit-learn, but all cores in LightGBM and XGBoost.
            if n_jobs is not None or count > 1 or not _is_from_sklearn(component):
                component.set_params(n_jobs=count)


def selects_columns(estimator: Any) -> bool:
    """Whether a step selects, derives or encodes columns, and so needs their names and types."""
    return any(
        isinstance(each, _COLUMN_STEPS)
        or (hasattr(each, "transform") and not _is_predictor(each) and not _is_from_sklearn(each))
        for each in list_components(estimator)
    )


def _is_from_sklearn(component: Any) -> bool:
    return type(component).__module__.startswith("sklearn.")


def _is_predictor(component: Any) -> bool:
    """The class is checked too, since some meta-estimators hide these methods until they are fitted."""
    return any(
        hasattr(each, name) for each in (component, type(component)) for name in ("predict", "predict_proba")
    )
