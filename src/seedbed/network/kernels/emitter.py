"""Emits vector IR from Python, for loops that numba cannot be told to unroll."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import product
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from seedbed.network.kernels import vectors
from seedbed.network.kernels.numba_extensions import LANES, get_argument_types, llvm_intrinsic
from seedbed.network.kernels.structs import Matrix
from seedbed.network.kernels.vectors import FMA_FLAGS, VECTOR_IR

ZERO = VECTOR_IR(None)


class Emitter:
    """Helpers that emit vector IR. An integer argument is a Python int or an IR value."""

    def __init__(self, context: Any, builder: Any) -> None:
        self.context, self.builder = context, builder

    def integer(self, value: Any) -> Any:
        return cgutils.intp_t(value) if isinstance(value, int) else value

    def affine(self, base: Any, count: Any, step: Any) -> Any:
        """base + count * step"""
        if isinstance(count, int) and isinstance(step, int):  # folding constants here shortens compilation
            term = count * step
        else:
            term = count if step == 1 else self.builder.mul(self.integer(count), self.integer(step))
        if base == 0 or term == 0:
            return self.integer(term if base == 0 else base)
        return self.builder.add(self.integer(base), self.integer(term))

    def at(self, pointer: Any, index: Any) -> Any:
        index = self.integer(index)
        return pointer if index == self.integer(0) else self.builder.gep(pointer, [index])

    def element(self, matrix: Matrix, row: Any, column: Any) -> Any:
        line = self.at(matrix.data, self.affine(0, row, matrix.row_stride))
        return self.at(line, self.affine(0, column, matrix.column_stride))

    def vector(self, matrix: Matrix, row: Any, number: Any) -> Any:
        """The address of a vector in a matrix that is row-major."""
        return self.element(matrix._replace(column_stride=LANES), row, number)

    def lines(self, matrix: Matrix, first: Any, count: int, column: Any = 0) -> list[Any]:
        """The addresses of one column's elements in consecutive rows."""
        addresses = [self.element(matrix, first, column)]
        while len(addresses) < count:
            addresses.append(self.at(addresses[-1], matrix.row_stride))
        return addresses

    def make_opaque(self, pointer: Any) -> Any:
        """The same address, in a register of its own: LLVM cannot derive it from another inside a loop."""
        return self.builder.asm(ir.FunctionType(pointer.type, [pointer.type]), "", "=r,0", [pointer], False)

    def load(self, address: Any) -> Any:
        return vectors.emit_load(self.builder, address)

    def store(self, address: Any, vector: Any) -> None:
        vectors.emit_store(self.builder, address, vector)

    def broadcast(self, address: Any) -> Any:
        return vectors.emit_broadcast(self.builder, self.builder.load(address))

    def registers(self, *shape: int) -> dict[tuple[int, ...], Any]:
        """Zeroed stack slots, which LLVM promotes to registers."""
        return {at: cgutils.alloca_once_value(self.builder, ZERO) for at in product(*map(range, shape))}

    def multiply_add(self, a: Any, b: Any, addend: Any) -> Any:
        return self.builder.fadd(addend, self.builder.fmul(a, b, flags=FMA_FLAGS), flags=FMA_FLAGS)

    def add_product(self, address: Any, a: Any, b: Any) -> None:
        self.store(address, self.multiply_add(a, b, self.load(address)))

    def call(self, function: Any, *arguments: Any, argument_types: tuple[types.Type, ...] = ()) -> Any:
        """Inline a kernel. Without `argument_types`, its annotations give the types."""
        argument_types = argument_types or get_argument_types(function)
        function.compile(argument_types)
        compiled = function.overloads[argument_types]
        callee = self.context.declare_function(self.builder.module, compiled.fndesc)
        return self.context.call_conv.call_function(
            self.builder,
            callee,
            compiled.signature.return_type,
            argument_types,
            arguments,
            attrs=("alwaysinline",),
        )[1]

    def call_on_vectors(self, function: Any, *operands: Any) -> Any:
        """`call` through one adapter per module, because numba's calling convention takes much IR."""
        kind = ir.FunctionType(VECTOR_IR, [VECTOR_IR] * len(operands))
        adapter = cgutils.get_or_insert_function(self.builder.module, kind, f"call_{function.__name__}")
        if adapter.is_declaration:
            adapter.linkage = "internal"
            inner = Emitter(self.context, ir.IRBuilder(adapter.append_basic_block()))
            argument_types = (vectors.VECTOR,) * len(operands)
            inner.builder.ret(inner.call(function, *adapter.args, argument_types=argument_types))
        return self.builder.call(adapter, operands, attrs=("alwaysinline",))

    @contextmanager
    def loop(self, start: Any, stop: Any, step: int = 1) -> Iterator[Any]:
        with cgutils.for_range_slice(self.builder, *map(self.integer, (start, stop, step))) as (index, _):
            yield index

    def iterate_groups(self, count: Any, size: int) -> Iterator[list[Any]]:
        """Emit a loop over groups of 1, 2 or 4 indices below `count`, and one over the remaining indices."""
        unrolled_count = self.builder.and_(count, self.integer(-size))
        for start, stop, step in [(0, unrolled_count, size), (unrolled_count, count, 1)][:size]:
            with self.loop(start, stop, step) as first:
                yield [self.affine(first, copy, 1) for copy in range(step)]

    def unrolled(self, count: Any, copies: int) -> Iterator[tuple[int, Any]]:
        """Emit a loop that holds `copies` copies of the caller's body; yields the copy and the index."""
        for group in self.iterate_groups(count, copies):
            yield from enumerate(group)

    def iterate_bits(self, mask: Any, copies: int) -> Iterator[tuple[int, Any]]:
        """Like `unrolled`, over the indices of the set bits of `mask`, in ascending order."""
        builder = self.builder
        remaining = cgutils.alloca_once_value(builder, mask)
        *blocks, exit_block = (builder.append_basic_block() for _ in range(copies + 1))
        builder.cbranch(cgutils.is_true(builder, mask), blocks[0], exit_block)
        for copy, block in enumerate(blocks):
            builder.position_at_end(block)
            bits = builder.load(remaining)
            yield copy, builder.cttz(bits, cgutils.true_bit)
            bits = builder.and_(bits, builder.sub(bits, bits.type(1)))
            builder.store(bits, remaining)
            builder.cbranch(cgutils.is_true(builder, bits), blocks[(copy + 1) % copies], exit_block)
        builder.position_at_end(exit_block)

    def cases(self, value: Any, choices: Iterable[int]) -> Iterator[int]:
        """Emit the caller's loop body once for each choice; the program runs the one equal to `value`."""
        exit_block, unreachable_block = self.builder.append_basic_block(), self.builder.append_basic_block()
        switch = self.builder.switch(value, unreachable_block)
        ir.IRBuilder(unreachable_block).unreachable()
        for choice in choices:
            switch.add_case(choice, case_block := self.builder.append_basic_block())
            self.builder.position_at_end(case_block)
            yield choice
            self.builder.branch(exit_block)
        self.builder.position_at_end(exit_block)


def generate_kernel(emit_body: Callable[..., None]) -> Callable[..., Any]:
    """Turn `emit_body(emit, *arguments)` into a compiled function that takes a tuple of those arguments."""

    def lower(context: Any, builder: Any, signature: Any, operands_: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [operands_[0].type.as_pointer()])
        function = ir.Function(builder.module, kind, builder.module.get_unique_name(emit_body.__name__))
        function.linkage = "internal"
        function.attributes.add("noinline")  # inlining would hoist the setup of every tile size
        inner = ir.IRBuilder(function.append_basic_block())
        values = cgutils.unpack_tuple(inner, inner.load(function.args[0]))
        arguments = [
            kind.instance_class(*cgutils.unpack_tuple(inner, value))
            if isinstance(kind, types.NamedTuple)
            else value
            for kind, value in zip(signature.args[0], values, strict=True)
        ]
        emit_body(Emitter(context, inner), *arguments)
        inner.ret_void()
        builder.call(function, [cgutils.alloca_once_value(builder, operands_[0])])

    return llvm_intrinsic(lambda typer, arguments: (types.void(arguments), lower))
