"""Shortens the import of libraries in seedbed's own processes, because every job pays for its imports.

`defer_library_imports` sets `__lazy_modules__` (PEP 810) in their modules, so a deferred import still happens
on first use.
"""

import sys
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

_SCIPY = ("scipy", "scipy.integrate", "scipy.interpolate", "scipy.optimize", "scipy.special", "scipy.stats")
DEFERRED_MODULES = {
    "matplotlib": {"fontTools"},  # for Type 42 fonts
    "scipy": {"scipy._external.array_api_compat", "scipy._external.array_api_compat.numpy"},  # all of NumPy
    "sklearn": {
        *_SCIPY,
        *("scipy.sparse.linalg", "sklearn.callback._progressbar", "sklearn.compose", "sklearn.decomposition"),
        *("sklearn.externals.array_api_compat.numpy", "sklearn.neighbors._nearest_centroid"),
    },
    "skops": {"skops.io._trusted_types"},  # imports every estimator, which only loading needs
    "statsmodels": {
        *_SCIPY,
        "statsmodels.distributions",
        "statsmodels.formula",
        "statsmodels.formula._manager",
    },
}
"""Top-level package -> the modules that it imports lazily."""


class _DeferringLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__lazy_modules__"] = DEFERRED_MODULES[self.name.partition(".")[0]]
        super().exec_module(module)


class _DeferringFinder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name.partition(".")[0] in DEFERRED_MODULES else None
        if spec and spec.origin and type(spec.loader) is SourceFileLoader:
            spec.loader = _DeferringLoader(name, spec.origin)
        return spec


def skip_artist_docstrings() -> None:
    """Keep matplotlib from writing a table of properties into each artist's help: 40% of its import."""
    artist: Any = import_module("matplotlib.artist")
    artist.kwdoc = lambda _: ""
    artist.Artist._update_set_signature_and_docstring = classmethod(lambda _: None)


def skip_estimator_discovery() -> None:
    """Keep skops from importing all of scikit-learn for a list of trusted types that seedbed does not use."""
    utils: Any = import_module("sklearn.utils")
    list_estimators, utils.all_estimators = utils.all_estimators, list
    try:
        import_module("skops.io._trusted_types")
    finally:
        utils.all_estimators = list_estimators


@cache
def defer_library_imports() -> None:
    """For seedbed's own processes, never for that of a program that imports seedbed."""
    sys.meta_path.insert(sys.meta_path.index(PathFinder), _DeferringFinder())
