"""Spares numba the work that the kernels do not need. Only the compiling process calls this."""

from functools import cache
from typing import Any

from numba.core import cpu, typing
from numba.core.runtime import rtsys
from numba.core.typing import mathdecl
from numba.cpython import builtins, iterators, mathimpl, numbers, rangeobj, tupleobj  # noqa: F401


def restrict_numba() -> None:
    """Load only numba's scalars, tuples and ranges, and resolve each call's types once."""
    resolve_uncached = typing.Context.resolve_function_type
    signatures: dict[tuple[Any, ...], Any] = {}

    def resolve_function_type(context: Any, function: Any, arguments: Any, keywords: Any) -> Any:
        key = function, tuple(arguments), tuple(dict(keywords).items())
        if signatures.get(key) is None:
            signatures[key] = resolve_uncached(context, function, arguments, keywords)
        return signatures[key]

    def load_implementations(context: Any) -> None:
        rtsys.initialize(context)
        context.install_registry(mathimpl.registry)

    replacements = [
        (typing.Context, "resolve_function_type", resolve_function_type),
        (typing.Context, "load_additional_registries", lambda self: self.install_registry(mathdecl.registry)),
        (cpu.CPUContext, "load_additional_registries", load_implementations),
        (cpu.CPUContext, "get_abi_sizeof", cache(cpu.CPUContext.get_abi_sizeof)),
    ]
    for owner, name, replacement in replacements:
        setattr(owner, name, replacement)
