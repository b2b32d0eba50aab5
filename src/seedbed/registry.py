"""Named components. Built-in ones register through the same decorators as a plugin's."""

import re
import sys
import types
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from importlib import import_module

from seedbed.errors import InputError
from seedbed.sources import read_package_sources

_FEATURE_PACKAGES = ("datasets", "metrics", "models", "studies", "textbook")
_REGISTRATION = re.compile(r'\n@register_(\w+)\(\s*(?:"([^"]*)")?')
_DECORATOR_SUFFIXES = {"data set kind": "dataset", "model kind": "model", "study type": "study_type"}


class Registry[Component](Mapping[str, Component]):
    """The components of one kind, by name. Built-in ones are imported when they are first looked up."""

    def __init__(self, label: str) -> None:
        self.label = label
        self._kind = _DECORATOR_SUFFIXES.get(label, label)
        self._components: dict[str, Component] = {}

    def add(self, name: str, component: Component) -> None:
        # A built-in component registers first, so that a conflict is reported in the plugin.
        builtin_modules = self._list_builtin_modules(name)
        for module in builtin_modules:
            import_module(module)
        # Frame 2 applies the decorator. A notebook's cell may run again, and then replaces its component.
        is_interactive = sys._getframemodulename(2) == "__main__" and not builtin_modules
        if name in self._components and not is_interactive:
            raise InputError(f"the {self.label} '{name}' is already registered")
        self._components[name] = component

    def __getitem__(self, name: str) -> Component:
        if name not in self._components:
            for module in self._list_builtin_modules(name, ""):
                import_module(module)
        return self._components[name]

    def __iter__(self) -> Iterator[str]:
        """Built-in components in source order, then the plugins', whatever was imported first."""
        return iter(dict.fromkeys([*self._builtin_names, *self._components]))

    @cached_property
    def _builtin_names(self) -> list[str]:
        """Imports their modules once: every score of every fit iterates over the metrics."""
        names = [name for name, _ in self._builtin_registrations]
        for module in self._list_builtin_modules(*names):
            import_module(module)
        return list(filter(None, names))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def _list_builtin_modules(self, *names: str) -> list[str]:
        return [module for name, module in self._builtin_registrations if name in names]

    @cached_property
    def _builtin_registrations(self) -> list[tuple[str, str]]:
        """Each name and its module."""
        return [
            (name, module) for kind, name, module in _scan_builtin_components() if kind.endswith(self._kind)
        ]


def is_builtin(definition: object) -> bool:
    """Whether a class or function is seedbed's own, and not a plugin's or a user's."""
    return definition.__module__.startswith("seedbed.")


@cache
def _scan_builtin_components() -> list[tuple[str, str, str]]:
    """The kind, name (empty unless a literal) and module of each `@register_KIND`, without any import."""
    return [
        (kind, name, f"seedbed.{path.removesuffix('.py').replace('/', '.')}")
        for path, source in read_package_sources().items()
        if path.partition("/")[0] in _FEATURE_PACKAGES
        for kind, name in _REGISTRATION.findall(source.decode())
    ]


@cache
def resolve_lazy_imports(module_name: str) -> None:
    """Import now what a module imports lazily, so that the import is not timed as part of a fit."""
    for value in list(vars(import_module(module_name)).values()):
        if isinstance(value, types.LazyImportType):
            value.resolve()
