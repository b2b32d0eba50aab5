"""A `Vector` is as many numbers as the CPU handles in one instruction, with the usual arithmetic.

The code emitted is generic: LLVM turns it into SSE, AVX2, AVX-512 or NEON. A plain number beside a
vector is broadcast to every lane, at the vector's precision.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.imputils import lower_builtin
from numba.extending import models, register_model, type_callable

from seedbed.network.kernels.numba_extensions import DTYPE, LANES, REAL, call_llvm, llvm_intrinsic
from seedbed.network.kernels.structs import WIDE_VECTORS

Vector = Any  # for annotations

BITS = 8 * DTYPE.itemsize
SCALAR_IR = ir.FloatType() if BITS == 32 else ir.DoubleType()
BOOL_IR = ir.IntType(1)
VECTOR_IR = ir.VectorType(SCALAR_IR, LANES)
# Processing several vectors at once hides the latency of a chain of dependent operations.
WIDE_LANES = WIDE_VECTORS * LANES
FMA_FLAGS = ("contract",)  # a * b + c may round once; nothing else is relaxed, so NaN still propagates


class VectorType(types.Type):
    def __init__(self, element: ir.Type, lanes: int = LANES) -> None:
        self.lanes, self.llvm = lanes, ir.VectorType(element, lanes)
        super().__init__(f"Vector({element}, {lanes})")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: VectorType) -> None:
        super().__init__(manager, kind, kind.llvm)


VECTOR, WIDE, MASK = VectorType(SCALAR_IR), VectorType(SCALAR_IR, WIDE_LANES), VectorType(BOOL_IR)
INDICES = VectorType(cgutils.int32_t)


def emit_shuffle(builder: Any, first: Any, second: Any, lanes: Sequence[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(cgutils.int32_t, len(lanes))(list(lanes)))


def emit_broadcast(builder: Any, scalar: Any, lanes: int = LANES) -> Any:
    undefined = ir.VectorType(scalar.type, lanes)(ir.Undefined)
    first = builder.insert_element(undefined, scalar, cgutils.int32_t(0))
    return emit_shuffle(builder, first, undefined, [0] * lanes)


def emit_load(builder: Any, pointer: Any, lanes: int = LANES) -> Any:
    """`pointer` points to a vector, or to its first element."""
    pointee = pointer.type.pointee
    vector = pointee if isinstance(pointee, ir.VectorType) else ir.VectorType(pointee, lanes)
    return builder.load(builder.bitcast(pointer, vector.as_pointer()), align=1)


def emit_store(builder: Any, pointer: Any, vector: Any) -> None:
    builder.store(vector, builder.bitcast(pointer, vector.type.as_pointer()), align=1)


def emit_lane_mask(builder: Any, count: Any) -> Any:
    limit = emit_broadcast(builder, builder.trunc(count, cgutils.int32_t))
    return builder.icmp_signed("<", limit.type(list(range(LANES))), limit)


def emit_partial_sum(builder: Any, vector: Any, lanes: int) -> Any:
    """Add the halves of a vector until `lanes` lanes remain."""
    width = LANES
    while width > lanes:
        width //= 2
        halves = [emit_shuffle(builder, vector, vector, range(at, at + width)) for at in (0, width)]
        vector = builder.fadd(*halves)
    return vector


def _emit_reduce_sum(builder: Any, vector: Any) -> Any:
    return builder.extract_element(emit_partial_sum(builder, vector, 1), cgutils.int32_t(0))


def _get_lane_count(*kinds: types.Type) -> int:
    return next((kind.lanes for kind in kinds if isinstance(kind, VectorType)), LANES)


def _lanewise(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap `emit(builder, *vectors)` so that plain numbers may stand for vectors."""

    def lower(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        vectors = [
            value
            if isinstance(kind, VectorType)
            else emit_broadcast(
                builder, context.cast(builder, value, kind, REAL), _get_lane_count(*signature.args)
            )
            for kind, value in zip(signature.args, operands, strict=True)
        ]
        return emit(builder, *vectors)

    return lower


def _define_operator(function: Any, element: ir.Type, emit: Callable[..., Any]) -> None:
    def result(a: types.Type, b: types.Type) -> VectorType | None:
        has_vector = isinstance(a, VectorType) or isinstance(b, VectorType)
        return VectorType(element, _get_lane_count(a, b)) if has_vector else None

    type_callable(function)(lambda context: result)
    for pair in [(VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType)]:
        lower_builtin(function, *pair)(_lanewise(emit))


for _name, _opcode in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _function in (getattr(operator, _name), getattr(operator, f"i{_name}")):
        _define_operator(
            _function, SCALAR_IR, lambda b, x, y, op=_opcode: getattr(b, op)(x, y, flags=FMA_FLAGS)
        )
for _name, _sign in {"lt": "<", "gt": ">", "eq": "=="}.items():
    _define_operator(getattr(operator, _name), BOOL_IR, lambda b, x, y, op=_sign: b.fcmp_ordered(op, x, y))


def make_unary(emit: Callable[..., Any]) -> Callable[..., Any]:
    """A function from vector to vector, written as `emit(builder, vector)`."""
    return llvm_intrinsic(lambda typer, x: (VectorType(SCALAR_IR, _get_lane_count(x))(x), _lanewise(emit)))


broadcast = make_unary(lambda builder, x: x)
sqrt = make_unary(lambda builder, x: call_llvm(builder, f"sqrt.v{x.type.count}f{BITS}", x.type, x))
absolute = make_unary(lambda builder, x: call_llvm(builder, f"fabs.v{x.type.count}f{BITS}", x.type, x))
reduce_sum = llvm_intrinsic(lambda typer, x: (REAL(VECTOR), _lanewise(_emit_reduce_sum)))


@llvm_intrinsic
def where(typer: Any, mask: Any, if_true: Any, if_false: Any) -> Any:
    emit = _lanewise(lambda builder, *vectors: builder.select(*vectors))
    return VectorType(SCALAR_IR, mask.lanes)(mask, if_true, if_false), emit


def _make_clamp(sign: str) -> Callable[..., Any]:
    emit = _lanewise(lambda builder, x, limit: builder.select(builder.fcmp_ordered(sign, x, limit), limit, x))
    return llvm_intrinsic(lambda typer, x, limit: (x(x, limit), emit))


maximum, minimum = _make_clamp("<"), _make_clamp(">")  # (x, limit); a NaN in x stays


@llvm_intrinsic
def make_lane_mask(typer: Any, count: Any) -> Any:
    """A mask that is true in the first `count` lanes."""
    return MASK(types.int64), lambda context, builder, _, operands: emit_lane_mask(builder, operands[0])


def _make_loader(lanes: int) -> Callable[..., Any]:
    """The vector that starts at `pointer[index]`; bytes become numbers."""
    result = VectorType(SCALAR_IR, lanes)

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        vector = emit_load(builder, builder.gep(operands[0], operands[1:]), lanes)
        return vector if signature.args[0].dtype == REAL else builder.uitofp(vector, result.llvm)

    return llvm_intrinsic(lambda typer, pointer, index: (result(pointer, types.int64), emit))


load, load_wide = _make_loader(LANES), _make_loader(WIDE_LANES)


@llvm_intrinsic
def load_indices(typer: Any, pointer: Any, index: Any) -> Any:
    """The vector of unsigned integers that starts at `pointer[index]`."""

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return builder.zext(emit_load(builder, builder.gep(operands[0], operands[1:])), INDICES.llvm)

    return INDICES(pointer, types.int64), emit


@llvm_intrinsic
def make_index_range(typer: Any, start: Any, step: Any) -> Any:
    """The integers start + lane * step."""

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        starts, steps = (emit_broadcast(builder, builder.trunc(value, cgutils.int32_t)) for value in operands)
        return builder.add(starts, builder.mul(steps, INDICES.llvm(list(range(LANES)))))

    return INDICES(types.int64, types.int64), emit


@llvm_intrinsic
def shift_indices(typer: Any, indices: Any, offset: Any) -> Any:
    """Add `offset` to each lane, modulo 2 ** 32."""

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return builder.add(operands[0], emit_broadcast(builder, builder.trunc(operands[1], cgutils.int32_t)))

    return INDICES(INDICES, types.int64), emit


@llvm_intrinsic
def store(typer: Any, pointer: Any, index: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> None:
        emit_store(builder, builder.gep(operands[0], [operands[1]]), operands[2])

    return types.void(pointer, types.int64, vector), emit


@llvm_intrinsic
def get_nonzero_bits(typer: Any, vector: Any) -> Any:
    """An integer whose bit i says that lane i is not zero."""

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        mask = builder.fcmp_unordered("!=", operands[0], vector.llvm(None))
        return builder.zext(builder.bitcast(mask, ir.IntType(vector.lanes)), cgutils.intp_t)

    return types.int64(vector), emit


@llvm_intrinsic
def count_bits(typer: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, _, operands: builder.ctpop(operands[0])
