"""What numba needs to compile the trainer: the precision, the `kernel` decorator, structs and pointers.

The compiled modules are imported only by the process that `compiling.py` starts, once per precision.
"""

import ctypes
import inspect
import operator
import os
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, ClassVar

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, typed_passes, types, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.compiler_machinery import PassManager
from numba.core.imputils import lower_builtin, lower_getattr_generic, lower_setattr_generic
from numba.core.registry import CPUDispatcher
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import intrinsic, models, register_model, type_callable

from seedbed.network.kernels.structs import CACHE_LINE, Matrix

DTYPE = np.dtype(os.environ.get("SEEDBED_KERNEL_DTYPE", "float32"))
LANES = int(os.environ.get("SEEDBED_KERNEL_VECTOR_BYTES", "32")) // DTYPE.itemsize
HAS_32_REGISTERS = LANES * DTYPE.itemsize == 64  # AVX-512 holds 32 vectors, the others 16
REAL = numba.from_dtype(DTYPE)


class KernelLibrary(JITCodeLibrary):
    """The LLVM IR of one kernel. numba would link, optimize and load each; `codegen.py` does so once."""

    compiled: ClassVar[list[KernelLibrary]] = []
    symbol, inlining_attribute = "", ""
    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def __init__(self, codegen: Any, name: str) -> None:
        super().__init__(codegen, name)
        self.sources: list[str] = []

    def add_ir_module(self, ir_module: ir.Module) -> None:
        self.sources.append(str(ir_module))

    def add_linking_library(self, library: Any) -> None:
        if not isinstance(library, KernelLibrary):  # one of numba's own functions, such as `min`
            self.sources.append(library.get_llvm_str())

    def finalize(self) -> None:
        pass

    def get_pointer_to_function(self, name: str) -> int:
        return 0


# numba's other passes serve arrays, closures and exceptions, which no kernel uses.
COMPILER_PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    typed_passes.NopythonTypeInference,
    typed_passes.AnnotateTypes,
    typed_passes.NativeLowering,
    typed_passes.NoPythonBackend,
)


class KernelDispatcher(CPUDispatcher):
    def get_call_template(self, args: Any, kws: Any) -> Any:
        """numba would compile a kernel again for each constant argument."""
        return super().get_call_template(tuple(map(types.unliteral, args)), kws)


def _compile_lazily[Function: Callable[..., Any]](function: Function, inlined: bool) -> Function:
    class UnitCompiler(Compiler):
        def define_pipelines(self) -> list[PassManager]:
            pipeline = PassManager("kernel")
            for compiler_pass in COMPILER_PASSES:
                pipeline.add_pass(compiler_pass)
            pipeline.finalize()
            return [pipeline]

        def compile_extra(self, func: Any) -> Any:
            self.state.library = library = KernelLibrary(self.state.targetctx.codegen(), function.__name__)
            result = super().compile_extra(func)
            library.symbol = result.fndesc.mangled_name
            library.inlining_attribute = "alwaysinline" if inlined else "noinline"
            KernelLibrary.compiled.append(library)
            return result

    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False, "error_model": "numpy"}
    dispatcher: Any = KernelDispatcher(function, {}, options | {"nopython": True}, UnitCompiler)
    return dispatcher


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Mark a function as compiled. It may allocate nothing and raise nothing."""
    return _compile_lazily(function, inlined=True)


def noinline_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that is never inlined, so that its loops can use all registers."""
    return _compile_lazily(function, inlined=False)


def llvm_intrinsic(define: Callable[..., Any]) -> Callable[..., Any]:
    """Define a numba intrinsic: `define` returns a signature and a function that emits LLVM IR."""
    return intrinsic(define)


class Reference(types.Type):
    """A pointer to a struct. Its fields can be read and set, and `reference[i]` steps through an array."""

    def __init__(self, struct: type) -> None:
        self.struct = struct
        super().__init__(f"Reference({struct.__name__})")

    def field_type(self, name: str) -> types.Type:
        return get_numba_type(self.struct.__annotations__[name])


def get_numba_type(annotation: Any) -> types.Type:
    if hasattr(annotation, "__metadata__"):
        (item,) = annotation.__metadata__
        if isinstance(item, str):
            return types.CPointer(REAL if item == "real" else getattr(types, item))
        return Reference(item)
    if annotation is Matrix:
        return types.NamedTuple([get_numba_type(kind) for kind in Matrix.__annotations__.values()], Matrix)
    scalar_types = {int: types.int64, bool: types.int64, float: types.float64}
    return scalar_types.get(annotation) or Reference(annotation)


def get_argument_types(compiled: Any) -> tuple[types.Type, ...]:
    """The numba types of a kernel's parameters, from its annotations."""
    parameters = inspect.signature(compiled.py_func).parameters.values()
    return tuple(get_numba_type(parameter.annotation) for parameter in parameters)


@register_model(Reference)
class _ReferenceModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Reference) -> None:
        super().__init__(manager, kind, cgutils.voidptr_t)


@infer_getattr
class _FieldTypes(AttributeTemplate):
    key = Reference

    def generic_resolve(self, reference: Reference, name: str) -> types.Type:  # type: ignore[override]
        return reference.field_type(name)


def _field_address(context: Any, builder: Any, reference: Reference, base: Any, name: str) -> Any:
    address = builder.gep(base, [cgutils.intp_t(getattr(reference.struct, name).offset)])
    return builder.bitcast(address, context.get_value_type(reference.field_type(name)).as_pointer())


@lower_getattr_generic(Reference)
def _read_field(context: Any, builder: Any, reference: Reference, base: Any, name: str) -> Any:
    address = _field_address(context, builder, reference, base, name)
    nested = hasattr(reference.struct.__annotations__[name], "_fields_")
    return builder.bitcast(address, cgutils.voidptr_t) if nested else builder.load(address)


@lower_setattr_generic(Reference)
def _write_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    reference, operands = signature.args
    value = context.cast(builder, arguments[1], operands, reference.field_type(name))
    builder.store(value, _field_address(context, builder, reference, arguments[0], name))


@type_callable(operator.getitem)
def _item_type(context: Any) -> Any:
    return lambda array, index: array if isinstance(array, Reference) else None


@lower_builtin(operator.getitem, Reference, types.Integer)
def _item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    size = cgutils.intp_t(ctypes.sizeof(signature.return_type.struct))
    return builder.gep(arguments[0], [builder.mul(arguments[1], size)])


@llvm_intrinsic
def offset_pointer(typer: Any, pointer: Any, count: Any) -> Any:
    """The pointer `count` elements further on."""
    return pointer(pointer, types.int64), lambda context, builder, _, operands: builder.gep(
        operands[0], operands[1:]
    )


def call_llvm(builder: Any, name: str, result: ir.Type, *arguments: Any, **options: Any) -> Any:
    """Emit a call to one of LLVM's built-in functions."""
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}")
    return builder.call(function, arguments, **options)


@llvm_intrinsic
def prefetch(typer: Any, pointer: Any, count: Any) -> Any:
    """Prefetch `count` elements from `pointer`."""

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> None:
        word, integer = cgutils.int32_t, cgutils.intp_t
        start = builder.bitcast(operands[0], cgutils.voidptr_t)
        size = builder.mul(operands[1], integer(signature.args[0].dtype.bitwidth // 8))

        def emit_prefetch(offset: Any) -> None:
            address = builder.gep(start, [offset])
            call_llvm(builder, "prefetch.p0", ir.VoidType(), address, word(0), word(3), word(1))

        # Counting from the start, not from its cache line, keeps the iteration count predictable.
        with cgutils.for_range_slice(builder, integer(0), size, integer(CACHE_LINE)) as (offset, _):
            emit_prefetch(offset)
        emit_prefetch(builder.sub(size, integer(1)))

    return types.void(pointer, types.int64), emit
