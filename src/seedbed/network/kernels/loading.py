"""Detects the target CPU and loads compiled machine code. Imports llvmlite, but not numba."""

import ctypes
import os
from functools import cache
from typing import Any, NamedTuple

import llvmlite.binding as llvm
import numpy as np

from seedbed.network.kernels.structs import Lbfgs, Net, Optimizer, Table


class Target(NamedTuple):
    """The CPU to compile for."""

    name: str
    features: str
    vector_bytes: int
    triple: str = llvm.get_process_triple()

    def create_machine(self) -> llvm.TargetMachine:
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        target = llvm.Target.from_triple(self.triple)
        relocation = "static" if target.name.startswith("x86") else "default"
        return target.create_target_machine(self.name, self.features, opt=3, reloc=relocation, jit=True)


class Kernels:
    """The functions of `loops.py` and `quasi_newton.py`, for one precision."""

    def __init__(self, code: bytes, dtype: str, target: Target) -> None:
        self.dtype = np.dtype(dtype)
        self.lanes = target.vector_bytes // self.dtype.itemsize
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target.create_machine())
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        self._engine.finalize_object()
        self.take_steps = self._load_function("take_steps", ctypes.POINTER(Optimizer))
        self.take_lbfgs_steps = self._load_function("take_lbfgs_steps", ctypes.POINTER(Lbfgs))
        self.evaluate = self._load_function("evaluate")
        self.predict = self._load_function("predict")
        self.list_nonzeros = self._load_function("list_nonzeros")

    def _load_function(self, name: str, *extra_types: Any) -> Any:
        integer = ctypes.c_int64
        kind = ctypes.CFUNCTYPE(integer, ctypes.POINTER(Net), ctypes.POINTER(Table), *extra_types, integer)
        return kind(self._engine.get_function_address(f"seedbed_{name}"))


@cache
def get_host_target() -> Target:
    """This CPU, unless numba's variables NUMBA_CPU_NAME and NUMBA_CPU_FEATURES name another."""
    name = os.environ.get("NUMBA_CPU_NAME")
    features = os.environ.get("NUMBA_CPU_FEATURES", "" if name else None)
    if features is None:
        try:
            features = llvm.get_host_cpu_features().flatten()
        except RuntimeError:  # feature detection is not available on every system
            features = ""
    present = features.split(",")
    arm = llvm.get_process_triple().startswith(("aarch64", "arm64"))  # 32 registers, used in pairs
    vector_bytes = 64 if "+avx512f" in present else 32 if "+avx" in present or arm else 16
    return Target(name or llvm.get_host_cpu_name(), features, vector_bytes)
