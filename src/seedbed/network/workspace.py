"""The buffers of the compiled code, and the calls into it."""

import ctypes
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from seedbed.network.architecture import Architecture, Examples
from seedbed.network.kernels import structs
from seedbed.network.kernels.loading import Kernels
from seedbed.network.kernels.structs import CACHE_LINE, Chunk, Layer, Matrix, Net, Sparse, Table
from seedbed.network.memory_plan import MemoryPlan, round_up

FUNCTIONS = {
    "identity": structs.IDENTITY,
    "linear": structs.IDENTITY,
    "relu": structs.RELU,
    "sigmoid": structs.SIGMOID,
    "tanh": structs.TANH,
    "squareplus": structs.SQUAREPLUS,
    "step": structs.STEP,
    "softmax": structs.SOFTMAX,
}
BLOCK_ELEMENTS = 2**18
CACHED_BYTES = 2**19
CRITICAL_STRIDE = 512  # in bytes; multiples of this stride map to few cache sets


class Workspace:
    """A network's parameters, gradient and activations, padded and aligned for the kernels.

    It owns all memory that its structs point to, so it must outlive every call that uses them.
    """

    def __init__(self, architecture: Architecture, kernels: Kernels, plan: MemoryPlan) -> None:
        self.architecture, self.kernels, self.plan = architecture, kernels, plan
        self.dtype = kernels.dtype
        self._retained: list[object] = []
        self._block, self._block_address, self._used_bytes = np.empty(0, np.uint8), 0, 0
        self.layers = (Layer * (len(architecture.sizes) - 1))()
        self.net = Net(
            depth=len(self.layers),
            layers=ctypes.addressof(self.layers),
            activation=FUNCTIONS[architecture.activation],
            output=FUNCTIONS[architecture.output],
            classes=architecture.classes,
            cross_entropy=architecture.loss == "cross_entropy",
            square_factor=1.0 if architecture.loss == "summed_squares" else 0.5,
            zero=self.allocate_zeros(1)[1],
            column_sums=self.allocate_zeros(round_up(max(architecture.sizes[1:]), kernels.lanes))[1],
            panel=self.allocate_zeros(structs.PANEL_DEPTH * structs.PANEL_VECTORS * kernels.lanes)[1],
            max_masked_cost=plan.max_masked_cost,
            masks=self.allocate_zeros(structs.BAND_ROWS + structs.WIDE_VECTORS * kernels.lanes, np.int64)[1],
        )
        if self._get_stride(max(*architecture.sizes, plan.capacity)) > structs.MAX_UNPACKED_STRIDE:
            self.net.band = self.allocate_zeros(structs.BAND_SIZE)[1]
        self._lay_out_parameters()
        self._lay_out_chunk()

    def allocate_zeros(self, count: int, dtype: Any = None) -> tuple[np.ndarray, int]:
        """A new array that starts on a cache line, and its address."""
        dtype = self.dtype if dtype is None else np.dtype(dtype)
        size = count * dtype.itemsize
        offset = self._used_bytes + -(self._block_address + self._used_bytes) % CACHE_LINE
        if offset + size > len(self._block):  # small arrays share a block, because each allocation takes time
            self._block = np.zeros(max(size, 2**16) + CACHE_LINE, np.uint8)
            self._block_address = self._retain(self._block)
            offset = -self._block_address % CACHE_LINE
        self._used_bytes = offset + size
        return np.ndarray(count, dtype, self._block, offset), self._block_address + offset

    @cached_property
    def optimizer_state(self) -> list[tuple[np.ndarray, int]]:
        """Two more vectors like the parameters."""
        return [self.allocate_zeros(len(self.parameters)) for _ in range(2)]

    @cached_property
    def parameter_average(self) -> tuple[np.ndarray, int]:
        """The buffer of `averaging`, and its address."""
        return self.allocate_zeros(len(self.parameters))

    def _retain(self, array: np.ndarray) -> int:
        self._retained.append(array)
        return array.ctypes.data

    def _get_stride(self, length: int) -> int:
        stride = round_up(length, self.kernels.lanes)
        is_critical = stride * self.dtype.itemsize % CRITICAL_STRIDE == 0
        return stride + CACHE_LINE // self.dtype.itemsize if is_critical else stride

    def _make_layout(self, rows: int, columns: int, by_column: bool) -> tuple[Matrix, int]:
        """A matrix that has no memory yet, and its element count."""
        lines, length = (columns, rows) if by_column else (rows, columns)
        stride = self._get_stride(length)
        return Matrix(0, rows, columns, *((1, stride) if by_column else (stride, 1))), lines * stride

    def _allocate_activations(self, units: int, by_unit: bool, allocated_units: int = 0) -> Matrix:
        shape, count = self._make_layout(self.plan.capacity, allocated_units or units, by_unit)
        count += 0 if by_unit else shape.row_stride  # the extra row of `kernels/offsets.py`
        count += structs.WIDE_VECTORS * self.kernels.lanes
        return Matrix(self.allocate_zeros(count)[1], shape.rows, units, shape.row_stride, shape.column_stride)

    def _lay_out_parameters(self) -> None:
        """All weights and then all biases in one vector, whose padding stays zero; the gradient likewise."""
        sizes, size = self.architecture.sizes, self.dtype.itemsize
        shapes = [
            self._make_layout(*pair, by)
            for pair, by in zip(pairwise(sizes), self.plan.by_unit[1:], strict=True)
        ]
        self.weight_count = sum(count for _, count in shapes)
        count = self.weight_count + sum(round_up(units, self.kernels.lanes) for units in sizes[1:])
        self.parameters, self.parameters_address = self.allocate_zeros(count)
        self.gradient, self.gradient_address = self.allocate_zeros(count)
        self._layer_offsets = []
        weight_offset, bias_offset = 0, self.weight_count
        for layer, (shape, count) in zip(self.layers, shapes, strict=True):
            self._layer_offsets.append((shape, weight_offset, bias_offset))
            layer.weights = Matrix(self.parameters_address + weight_offset * size, *shape[1:])
            layer.weight_gradient = Matrix(self.gradient_address + weight_offset * size, *shape[1:])
            layer.biases = self.parameters_address + bias_offset * size
            layer.bias_gradient = self.gradient_address + bias_offset * size
            weight_offset += count
            bias_offset += round_up(shape.columns, self.kernels.lanes)

    def _lay_out_chunk(self) -> None:
        (inputs, *units), plan, chunk = self.architecture.sizes, self.plan, self.net.scratch_chunk
        for layer, count, by_unit in zip(self.layers, units, plan.by_unit[1:], strict=True):
            layer.sums = layer.activations = self._allocate_activations(count, by_unit)
            layer.errors = self._allocate_activations(count, by_unit)
        if self.architecture.output != "linear":  # the losses read the sums too
            self.layers[-1].activations = self._allocate_activations(units[-1], True)
        self.net.capacity = plan.capacity
        self.net.row_indices = self.allocate_zeros(plan.capacity + structs.PREFETCH_DISTANCE, np.uint32)[1]
        if plan.input_offsets is not None:
            offsets, self.net.input_offsets = self.allocate_zeros(round_up(inputs, self.kernels.lanes))
            offsets[:inputs] = plan.input_offsets
            offsets *= self.architecture.input_scale  # rounded as the inputs are
        chunk.sparse = plan.sparse
        if plan.by_unit[0]:
            chunk.gathered = self._allocate_activations(inputs, False)
        self._allocate_chunk_rows(chunk)
        if plan.sparse:
            chunk.nonzeros = self._allocate_sparse(plan.capacity, plan.capacity * inputs)
            chunk.own_indices, chunk.own_values = chunk.nonzeros.indices, chunk.nonzeros.values

    def _allocate_chunk_rows(self, chunk: Chunk) -> None:
        inputs, *_, outputs = self.architecture.sizes
        chunk.has_offsets = self.plan.input_offsets is not None
        chunk.weights, chunk.targets = (
            self.allocate_zeros(self.plan.capacity)[1],
            self._allocate_activations(outputs, True),
        )
        if self.plan.by_unit[0]:
            chunk.inputs = self._allocate_activations(
                inputs, True, allocated_units=round_up(inputs, self.kernels.lanes)
            )
        else:
            chunk.inputs = chunk.gathered = self._allocate_activations(inputs, False)

    def _allocate_sparse(self, lines: int, entries: int) -> Sparse:
        entries += self.kernels.lanes  # the last entry may start a vector
        parts = [(lines, np.int64), (lines, np.int64), (entries, np.uint16), (entries, self.dtype)]
        return Sparse(*(self.allocate_zeros(count, dtype)[1] for count, dtype in parts))

    def _iterate_views(self, flat: np.ndarray, padded: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Views of the same weights or biases in a network's flat vector and in a padded one."""
        size = padded.itemsize
        for weights, biases, offsets in zip(*self.architecture.split(flat), self._layer_offsets, strict=True):
            shape, weight_offset, bias_offset = offsets
            strides = shape.row_stride * size, shape.column_stride * size
            yield weights, np.ndarray(weights.shape, padded.dtype, padded.data, weight_offset * size, strides)
            yield biases, padded[bias_offset : bias_offset + len(biases)]

    def set_parameters(self, flat: np.ndarray) -> None:
        self.parameters[:] = 0
        for source, padded in self._iterate_views(flat, self.parameters):
            padded[...] = source

    def remove_padding(self, padded: np.ndarray) -> np.ndarray:
        """The parameters, or any vector laid out like them, as a network's flat vector."""
        flat = np.empty(self.architecture.parameter_count, padded.dtype)
        for target, source in self._iterate_views(flat, padded):
            target[...] = source
        return flat

    def _wrap_inputs(self, x: np.ndarray) -> tuple[Table, np.ndarray]:
        """A table of these inputs, and the array that it points into: `x` itself where possible."""
        pixels = x.dtype == np.uint8
        x = np.ascontiguousarray(x, None if pixels else self.dtype)
        storage = structs.BYTE_ROWS if pixels else structs.REAL_ROWS
        address = x.ctypes.data
        table = Table(len(x), storage, address, address, scale=self.architecture.input_scale)
        table.row_bytes, table.exceeds_cache = x.shape[1] * x.itemsize, x.nbytes > CACHED_BYTES
        return table, x

    def make_table(self, examples: Examples) -> Table:
        """The examples must have passed `Architecture.validate_examples`."""
        table, x = self._wrap_inputs(examples.x)
        self._retain(x)
        table.targets = self._retain(np.ascontiguousarray(examples.y, self.dtype))
        if examples.weights is not None:
            table.weighted = True
            table.weights = self._retain((examples.weights / examples.weights.mean()).astype(self.dtype))
        return table

    def cache_chunks(self, table: Table) -> None:
        """Gather a dense table once for all steps. Its rows must always be taken in their own order."""
        chunks = (Chunk * -(-table.rows // self.plan.capacity))()
        for chunk in chunks:
            chunk.gathered = self.net.scratch_chunk.gathered
            self._allocate_chunk_rows(chunk)
        self._retained.append(chunks)
        table.caches_chunks, table.chunks = True, ctypes.addressof(chunks)

    def list_nonzeros(self, table: Table, density: float) -> None:
        """Find a table's non-zero inputs once for all epochs, unless there are far more than expected."""
        capacity = int(
            (min(1.0, 1.25 * density) * table.rows + self.plan.capacity) * self.architecture.sizes[0]
        )
        table.nonzeros = self._allocate_sparse(table.rows + 1, capacity)
        # A row ends where the next starts, which saves a cache miss.
        table.nonzeros.ends = table.nonzeros.starts + ctypes.sizeof(ctypes.c_int64)
        if self.kernels.list_nonzeros(self.net, table, capacity):
            table.storage = structs.SPARSE_ROWS

    def evaluate(self, table: Table, with_gradient: bool = False) -> tuple[float, float]:
        """The mean loss, and the accuracy or the mean squared error."""
        self.kernels.evaluate(self.net, table, with_gradient)
        output_count = 1 if self.architecture.classes else self.architecture.sizes[-1]
        return self.net.loss_sum / table.rows, self.net.score_sum / table.rows / output_count

    def compute_activations(self, x: np.ndarray, first_layer: int) -> list[np.ndarray]:
        """Rows x units for each layer from `first_layer` on."""
        results = [
            np.empty((len(x), units), self.dtype) for units in self.architecture.sizes[1 + first_layer :]
        ]
        # Going block by block bounds the memory for converting `x`, and the latency of Ctrl-C.
        rows = round_up(max(1, BLOCK_ELEMENTS // sum(self.architecture.sizes)), self.plan.capacity)
        for start in range(0, len(x), rows):
            table, _block = self._wrap_inputs(x[start : start + rows])
            for layer, result in zip(self.layers[first_layer:], results, strict=True):
                layer.export = result[start:].ctypes.data
            self.kernels.predict(self.net, table, first_layer)
        return results
