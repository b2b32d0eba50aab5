"""The C structures through which Python and the compiled code share a network, its data and its optimizer.

Python fills a pointer field with an address; compiled code reads it as a typed pointer.
"""

import ctypes
from typing import Annotated, Any, NamedTuple

Reals = Annotated[Any, "real"]  # float32 or float64, whichever the code is compiled for
Doubles = Annotated[Any, "float64"]
Bytes = Annotated[Any, "uint8"]
ColumnIndices = Annotated[Any, "uint16"]
Integers = Annotated[Any, "int64"]
RowIndices = Annotated[Any, "uint32"]

IDENTITY, RELU, SIGMOID, TANH, STEP, SOFTMAX, SQUAREPLUS = range(7)
SGD, ADAM, RPROP = range(3)
RUNNING, CONVERGED, DIVERGED = range(3)
REAL_ROWS, BYTE_ROWS, SPARSE_ROWS = range(3)

CACHE_LINE = 64  # bytes
PREFETCH_DISTANCE = 12  # in rows; an array of row indices needs this many elements of padding
PANEL_DEPTH = 256  # terms of a matrix product that are summed in one pass, so that a panel stays in cache
WIDE_VECTORS = 4  # activations are computed this many vectors at a time, so matrices need trailing padding
PANEL_VECTORS = 4  # the width of the widest panel
MIN_MASKED_WIDTH, MAX_MASKED_WIDTH = 4, 9  # in vectors, of a panel whose product skips zeros by bit masks
MIN_MASKED_DEPTH = 16  # the term count of such a product
BAND_ROWS = 240  # of a product's left matrix: they stay in the L2 cache across all panels
BAND_STRIDE = PANEL_DEPTH + 16
BAND_SIZE = BAND_ROWS * BAND_STRIDE
MAX_UNPACKED_STRIDE = 300  # larger strides are slow to traverse
LBFGS_HISTORY = 10  # steps from which L-BFGS estimates the curvature


class Matrix(NamedTuple):
    """A view of memory: element (i, j) is `data[i * row_stride + j * column_stride]`.

    One stride is 1. That dimension is padded to whole vectors, so that no loop needs a remainder.
    A stride of 0 broadcasts a row or a column.
    """

    data: Reals
    rows: int
    columns: int
    row_stride: int
    column_stride: int


def define_struct[StructType: type[ctypes.Structure]](cls: StructType) -> StructType:
    """Lay out a structure from its annotations."""
    scalar_types: dict[Any, Any] = {
        int: ctypes.c_int64,
        bool: ctypes.c_int64,
        float: ctypes.c_double,
        Matrix: ctypes.c_int64 * 5,
    }
    cls._fields_ = [
        (name, ctypes.c_void_p if hasattr(kind, "__metadata__") else scalar_types.get(kind) or kind)
        for name, kind in cls.__annotations__.items()
    ]
    return cls


@define_struct
class Sparse(ctypes.Structure):
    """The non-zero entries of a matrix: line i has those from `starts[i]` up to `ends[i]`."""

    starts: Integers
    ends: Integers
    indices: ColumnIndices
    values: Reals


@define_struct
class Layer(ctypes.Structure):
    weights: Matrix  # inputs x units
    biases: Reals
    weight_gradient: Matrix
    bias_gradient: Reals
    sums: Matrix  # rows x units; in a hidden layer the activations overwrite them
    activations: Matrix
    errors: Matrix  # the derivative of the loss by each sum
    export: Reals  # the output buffer of `predict`


@define_struct
class Chunk(ctypes.Structure):
    """The rows of one forward and backward pass: a batch, or the part of one that fits in cache."""

    filled: bool  # cached: the rows are not gathered again
    gathered: Matrix
    inputs: Matrix  # `gathered` itself, or a copy that is column-major
    has_offsets: bool  # whether `net.input_offsets` are subtracted from `inputs`
    sparse: bool  # whether the first layer reads `nonzeros` instead of `inputs`
    nonzeros: Sparse
    own_indices: ColumnIndices  # what `nonzeros` points to unless the table itself is sparse
    own_values: Reals
    targets: Matrix
    weights: Reals


@define_struct
class Table(ctypes.Structure):
    """All rows of a set of examples."""

    rows: int
    storage: int  # which of the next three fields holds the inputs
    reals: Reals
    pixels: Bytes
    nonzeros: Sparse
    row_bytes: int
    exceeds_cache: bool
    scale: float
    targets: Reals  # class codes, or one number an output
    weighted: bool
    weights: Reals  # with mean 1
    caches_chunks: bool  # a table that is never shuffled can be gathered once, into `chunks`
    chunks: Annotated[Any, Chunk]


@define_struct
class Dropout(ctypes.Structure):
    inputs: float
    hidden: float
    seed: int
    step: int
    first_row: int  # of the chunk within its batch


@define_struct
class PrefetchQueue(ctypes.Structure):
    """The rows of the next chunk that have not been prefetched yet."""

    table: Annotated[Any, Table]
    row_indices: RowIndices
    remaining_rows: int  # of a dense table
    remaining_lines: int  # of a sparse table


@define_struct
class Net(ctypes.Structure):
    depth: int
    layers: Annotated[Any, Layer]
    activation: int
    output: int
    classes: int
    cross_entropy: bool
    square_factor: float  # the factor of the summed squares in a squared loss
    chunk: Annotated[Any, Chunk]  # the current one
    scratch_chunk: Chunk
    capacity: int  # the maximum row count of a chunk
    row_indices: RowIndices  # a buffer for their indices in the table
    input_offsets: Reals
    dropout: Dropout
    prefetch_queue: PrefetchQueue
    zero: Reals
    column_sums: Reals  # of the errors that were computed last
    panel: Reals  # a matrix product's buffers for packing
    band: Reals  # required only if a stride exceeds MAX_UNPACKED_STRIDE
    max_masked_cost: float  # a product skips zeros if that costs at most this fraction of not doing so
    masks: Integers  # a buffer for the bit masks of one band
    loss_sum: float
    score_sum: float  # the correct count, or the summed squared error


@define_struct
class Optimizer(ctypes.Structure):
    method: int
    parameters: Reals  # all weights, then all biases
    gradient: Reals
    weight_count: int
    parameter_count: int
    first_state: Reals  # sgd: velocity; adam: first moment; rprop: previous sign
    second_state: Reals  # adam: second moment; rprop: step size
    in_place: bool  # plain sgd: the gradient aliases the parameters, so backpropagation applies the step
    learning_rate: float
    cosine: bool
    warmup_steps: float
    beta2: float
    averaging: float
    average: Reals  # of the parameters over recent steps, if `averaging` is not 0
    momentum: float
    weight_decay: float
    l2: float
    tolerance: float
    batch_size: int
    order: RowIndices
    order_seed: int
    step: int
    total_steps: int
    beta1_power: float  # adam: beta ** step, for the bias correction
    beta2_power: float


@define_struct
class Lbfgs(ctypes.Structure):
    parameters: Reals  # as in `Optimizer`
    gradient: Reals
    weight_count: int
    parameter_count: int
    l2: float
    tolerance: float
    step: int
    point: Doubles  # the parameters after the last step
    loss: float  # at `point`; it and the next two include the penalty
    point_gradient: Doubles
    trial_gradient: Doubles
    direction: Doubles
    pairs: Doubles  # a ring buffer of the changes of `point` and `point_gradient` in each step
    pair_count: int  # including those that were overwritten
    curvatures: Doubles  # the dot product of each pair
    coefficients: Doubles  # scratch: one number per pair
    scale: float  # the initial inverse Hessian is this times the identity
