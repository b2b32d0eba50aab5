"""The definitions and libraries that are reachable from a function or class, found without importing them."""

import hashlib
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from seedbed.errors import InputError
from seedbed.files import get_cache_directory, read_json_cache, write_json
from seedbed.plugins import (
    PLUGIN_PACKAGES,
    add_search_directory,
    describe_exception,
    is_installed_path,
    require_importable,
    split_import_path,
)
from seedbed.sources import PACKAGE_DIRECTORY, load_source_cache, read_package_sources
lazy from seedbed.definitions import ModuleIndex, Statement, index_module

MAXIMUM_CACHED_MODULES = 600

_USED_INDEXES: dict[str, ModuleIndex] = {}
_SIDE_EFFECTS = "<side effects>"


class Module(NamedTuple):
    name: str
    path: Path
    """A source file, or the directory of a package."""


class Node(NamedTuple):
    module: Module
    name: str
    """A dotted name in the module, `""` for all of it, or `_SIDE_EFFECTS`."""


class Closure(NamedTuple):
    digests: set[str]
    libraries: set[str]
    """Top-level import names."""
    nodes: set[Node]


def summarize_closure(import_paths: list[str]) -> tuple[str, list[str]]:
    """The SHA-256 of the reachable definitions, and the top-level import names of the libraries they use."""
    key = f"closure {' '.join(import_paths)}"
    summary = load_source_cache().get(key)
    # A library may since have become an editable install, whose source counts.
    if summary is None or any(map(_find_package, summary[1])):
        closure = find_closure(import_paths)
        summary = [
            hashlib.sha256(" ".join(sorted(closure.digests)).encode()).hexdigest(),
            sorted(closure.libraries),
        ]
        modules = {node.module for node in closure.nodes}
        if all(path.startswith("seedbed.") for path in import_paths) and all(map(_is_builtin, modules)):
            load_source_cache()[key] = summary
    return summary[0], summary[1]


def find_closure(import_paths: Iterable[str]) -> Closure:
    closure = Closure(set(), set(), set())
    for target in (target for path in import_paths for target in _resolve_root(path)):
        for union, part in zip(closure, _find_target_closure(target), strict=True):
            union.update(part)  # type: ignore[attr-defined]
    return closure


@cache
def _find_target_closure(root: Node | str) -> Closure:
    closure = Closure(set(), set(), set())
    pending = [root]
    while pending:
        target = pending.pop()
        if isinstance(target, str):
            closure.libraries.add(target)
        elif target not in closure.nodes:
            closure.nodes.add(target)
            digests, successors = _expand_node(target)
            closure.digests.update(digests)
            pending += successors
    return closure


def clear_caches() -> None:
    """Forget users' files, which a long-lived process must do before it plans again."""
    for function in (_find_target_closure, _expand_node, _find_package, _find_submodule, _read_index):
        function.cache_clear()


def save_index_cache() -> None:
    """For jobs and later runs, because parsing is most of planning. An unwritable cache costs only time."""
    if _USED_INDEXES and _USED_INDEXES.keys() - _load_index_cache().keys():
        with suppress(OSError):
            indexes = _USED_INDEXES | _load_index_cache()
            write_json(_get_index_cache_path(), dict(islice(indexes.items(), MAXIMUM_CACHED_MODULES)))


def _resolve_root(import_path: str) -> list[Node | str]:
    require_importable(import_path)
    source, name = split_import_path(import_path)
    if not source.endswith(".py"):
        return _resolve_path(f"{source}.{name}" if name else source)
    path = Path(source).expanduser().resolve()
    add_search_directory(path.parent)
    return [Node(Module(path.stem, path), name)]


def _resolve_path(dotted_path: str, importer: Module | None = None) -> list[Node | str]:
    """A node of source code, the name of a library, or nothing for the standard library."""
    if dotted_path.startswith(".") and importer:
        name = dotted_path.lstrip(".")
        depth = len(dotted_path) - len(name) - importer.path.is_dir()
        parts = importer.name.split(".")
        dotted_path = ".".join(filter(None, [*parts[: len(parts) - depth], name]))
    package, _, name = dotted_path.partition(".")
    if package in sys.stdlib_module_names or not package.isidentifier():
        return []
    module = _find_package(package)
    return [Node(module, name) if module else package]


@cache
def _expand_node(node: Node) -> tuple[list[str], list[Node | str]]:
    """The digests that a node contributes, and what it refers to."""
    module, index = node.module, _read_index(node.module)
    name, dot, attributes = node.name.partition(".")
    digests: list[str] = []
    successors: list[Node | str] = [Node(module, _SIDE_EFFECTS)]
    submodule = _find_submodule(module, name) if name.isidentifier() else None

    if name == _SIDE_EFFECTS:
        statements = [each for each in index["statements"] if _has_side_effects(each, module)]
        if not attributes:
            successors += _list_import_effects(module)
        elif submodule_name := attributes.partition(".")[0]:
            statements = []
            if inner := _find_submodule(module, submodule_name):
                successors.append(Node(inner, _SIDE_EFFECTS + attributes.removeprefix(submodule_name)))
    elif not name:
        statements = index["statements"]
        successors += [Node(module, bound) for bound in index["bindings"]]
    else:
        statements = [each for each in index["statements"] if name in each["defines"]]
        for path in index["bindings"].get(name, ()):
            digests.append(f"{module.name}:{name}={path}")
            successors += _resolve_path(f"{path}{dot}{attributes}", module)
        if submodule:
            successors.append(Node(submodule, attributes))
        elif not (statements or digests):  # a lambda, or a name that is bound dynamically
            successors.append(Node(module, ""))

    if statements:
        digests.append(f"{module.name}:{name}:{','.join(each['digest'] for each in statements)}")
    for statement in statements:
        successors += [Node(module, used) for used in statement["names"]]
        successors += [target for path in statement["imports"] for target in _resolve_path(path, module)]
    return digests, successors


def _list_import_effects(module: Module) -> Iterator[Node | str]:
    """The side effects of the modules that `module` imports. seedbed's have none on one another."""
    index = _read_index(module)
    for path in index["unused" if _is_builtin(module) else "imported"]:
        for target in _resolve_path(path, module):
            if isinstance(target, Node):
                yield Node(target.module, ".".join(filter(None, [_SIDE_EFFECTS, target.name])))
            elif path in index["unused"]:
                yield target


def _has_side_effects(statement: Statement, module: Module) -> bool:
    """Whether it defines nothing, or its definition runs source code, which might store it in a table."""
    bindings = _read_index(module)["bindings"]
    return not statement["defines"] or any(
        name not in bindings
        or any(isinstance(target, Node) for path in bindings[name] for target in _resolve_path(path, module))
        for name in statement["calls"]
    )


@cache
def _find_package(name: str) -> Module | None:
    """None for a library, which is identified by its version."""
    if name == "seedbed":
        return Module(name, PACKAGE_DIRECTORY)
    spec = find_spec(name) if name != "__main__" else None
    location = spec and next(iter(spec.submodule_search_locations or ()), spec.origin)
    if not location or (is_installed_path(Path(location)) and name not in PLUGIN_PACKAGES):
        return None
    path = Path(location)
    return Module(name, path) if path.is_dir() or path.suffix == ".py" else None


@cache
def _find_submodule(package: Module, name: str) -> Module | None:
    if package.path.suffix == ".py":
        return None
    candidates = (package.path / name / "__init__.py", package.path / f"{name}.py", package.path / name)
    path = next((path for path in candidates if path.exists()), None)
    if path is None or (path.suffix != ".py" and not path.is_dir()):
        return None
    return Module(f"{package.name}.{name}", path.parent if path.name == "__init__.py" else path)


@cache
def _read_index(module: Module) -> ModuleIndex:
    path = module.path / "__init__.py" if module.path.is_dir() else module.path
    if _is_builtin(module):  # the bytes that the key of `load_source_cache` covers
        source = read_package_sources().get(path.relative_to(PACKAGE_DIRECTORY).as_posix(), b"")
    else:
        source = path.read_bytes() if path.exists() else b""
    key = hashlib.sha256(source + _get_parser_version() + bytes(_is_builtin(module))).hexdigest()[:24]
    try:
        _USED_INDEXES[key] = (
            _USED_INDEXES.get(key)
            or _load_index_cache().get(key)
            or index_module(source, _is_builtin(module))
        )
    except SyntaxError as error:
        error.filename = str(path)
        raise InputError(describe_exception(error)) from None
    return _USED_INDEXES[key]


@cache
def _load_index_cache() -> dict[str, ModuleIndex]:
    """By the hash of a file's bytes."""
    return read_json_cache(_get_index_cache_path())


def _get_index_cache_path() -> Path:
    return get_cache_directory() / "definitions.json"


@cache
def _get_parser_version() -> bytes:
    return hashlib.sha256(read_package_sources()["definitions.py"] + sys.version.encode()).digest()


@cache
def _is_builtin(module: Module) -> bool:
    return module.path.is_relative_to(PACKAGE_DIRECTORY)
