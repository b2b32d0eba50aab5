"""From the Python source of the compiled modules to one object file of machine code.

numba translates each function into LLVM IR. The linked module is optimized once, which is several
times faster than numba's default of optimizing each function again inside every caller.
"""

import gc
from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir
from numba.core import cgutils, types

from seedbed.network.kernels.loops import evaluate, list_nonzeros, predict, take_steps
from seedbed.network.kernels.numba_extensions import KernelLibrary, call_llvm, get_argument_types
from seedbed.network.kernels.numba_setup import restrict_numba
from seedbed.network.kernels.quasi_newton import take_lbfgs_steps
from seedbed.network.kernels.structs import CACHE_LINE

ENTRY_POINTS: tuple[Any, ...] = (take_steps, take_lbfgs_steps, evaluate, predict, list_nonzeros)
FLUSH_DENORMALS = 0x8040  # the flush-to-zero and denormals-are-zero bits of x86's control register


def emit_object_code(machine: llvm.TargetMachine) -> bytes:
    """Machine code that exports each entry point as a C function, with `seedbed_` before its name."""
    gc.disable()  # numba makes millions of objects, and this process ends soon
    restrict_numba()
    module = llvm.parse_assembly("")
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    exported = set()
    for function in ENTRY_POINTS:
        signature = types.int64(*get_argument_types(function))
        function.compile(signature)
        compiled = function.overloads[signature.args]
        name = f"seedbed_{function.__name__}"
        exported.add(name)
        module.link_in(llvm.parse_assembly(str(_emit_c_wrapper(name, compiled, machine.triple))))
    libraries = KernelLibrary.compiled[::-1]  # callers first, or the linker drops a function as unused
    for source in dict.fromkeys(source for library in libraries for source in library.sources):
        module.link_in(llvm.parse_assembly(source))
    attributes = {library.symbol: library.inlining_attribute for library in libraries}
    for function in module.functions:
        if function.name in attributes:
            function.add_function_attribute(attributes[function.name])
    for symbol in (*module.functions, *module.global_variables):
        if not symbol.is_declaration and symbol.name not in exported:
            symbol.linkage = "internal"
    _optimize(module, machine)
    llvm.set_option("", "-enable-misched=false")  # rescheduling would undo the interleaving of wide vectors
    llvm.set_option("", "-min-jump-table-entries=100")  # plain branches are predicted better
    return machine.emit_object(module)


def _emit_c_wrapper(name: str, compiled: Any, triple: str) -> ir.Module:
    """A wrapper that follows C's calling convention and, on x86, treats denormal numbers as zero.

    Adam's moment estimates decay into that range, where some x86 CPUs are a hundred times slower.
    """
    context, signature = compiled.target_context, compiled.signature
    module = context.create_module(name)
    function_type = ir.FunctionType(
        cgutils.intp_t, [context.get_value_type(argument) for argument in signature.args]
    )
    wrapper = ir.Function(module, function_type, name)
    # With 16-byte alignment, a spilled vector may straddle two pages, which can double a fit's time.
    wrapper.attributes.alignstack = CACHE_LINE
    wrapper.attributes.add("nounwind")  # llvmlite omits `alignstack` if it is the only attribute
    flag = [cgutils.int32_t(1), "override-stack-alignment", cgutils.int32_t(CACHE_LINE)]
    module.add_named_metadata("llvm.module.flags", flag)
    builder = ir.IRBuilder(wrapper.append_basic_block())
    callee = context.declare_function(module, compiled.fndesc)
    x86 = triple.startswith("x86")
    if x86:
        saved, changed = (builder.alloca(cgutils.int32_t) for _ in range(2))
        call_llvm(builder, "x86.sse.stmxcsr", ir.VoidType(), saved)
        builder.store(builder.or_(builder.load(saved), cgutils.int32_t(FLUSH_DENORMALS)), changed)
        call_llvm(builder, "x86.sse.ldmxcsr", ir.VoidType(), changed)
    _, result = context.call_conv.call_function(
        builder, callee, signature.return_type, signature.args, wrapper.args, attrs=("noinline",)
    )
    if x86:
        call_llvm(builder, "x86.sse.ldmxcsr", ir.VoidType(), saved)
    builder.ret(result)
    return module


def _optimize(module: llvm.ModuleRef, machine: llvm.TargetMachine) -> None:
    options = llvm.create_pipeline_tuning_options(speed_level=3)
    # The loops are vectorised and unrolled by hand where that pays.
    options.loop_vectorization = options.slp_vectorization = False
    options.loop_unrolling = options.loop_interleaving = False
    passes = llvm.create_pass_builder(machine, options)
    passes.getModulePassManager().run(module, passes)
