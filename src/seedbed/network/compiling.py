"""Compiles the trainer once for a machine, keeps the machine code on disk, and loads it.

Compiling happens in a child process. A process that finds the code on disk never imports numba, and
no setting or cache of other numba code is affected.
"""

import hashlib
import os
import sys
import threading
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
lazy import subprocess
lazy from concurrent.futures import ThreadPoolExecutor
lazy from tempfile import TemporaryDirectory

lazy from filelock import FileLock

from seedbed.files import get_cache_directory, write_atomically
from seedbed.fingerprint import get_library_version, hash_values
from seedbed.network.kernels.loading import Kernels, Target, get_host_target

SOURCES = Path(__file__).parent
PRECISIONS = ("float32", "float64")
CHECKSUM_BYTES = 32

_load_lock = threading.Lock()


def compile_kernels() -> Path:
    """Fill the cache for both precisions, and return its directory."""
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda dtype: get_machine_code(dtype, get_host_target()), PRECISIONS))
    return get_kernel_cache_directory(get_host_target())


def load_kernels(dtype: str) -> Kernels:
    with _load_lock:
        return _load(dtype, get_host_target())


@cache
def _load(dtype: str, target: Target) -> Kernels:
    return Kernels(get_machine_code(dtype, target), dtype, target)


def get_kernel_cache_directory(target: Target) -> Path:
    """One directory per CPU, compiler version and source hash."""
    files = [SOURCES / "compiling.py", *sorted(SOURCES.glob("kernels/*.py"))]
    sources = hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
    key = hash_values(
        sources,
        get_library_version("numba"),
        get_library_version("llvmlite"),
        target,
    )
    return get_cache_directory() / "kernels" / key


def get_machine_code(dtype: str, target: Target) -> bytes:
    """From the cache, or else compiled now. A cache that cannot be written costs only time."""
    path = get_kernel_cache_directory(target) / f"{dtype}.bin"
    if code := _read_cache(path):
        return code
    with ExitStack() as stack:
        with suppress(OSError, NotImplementedError):  # without a lock, concurrent compilation is still safe
            stack.enter_context(FileLock(path.with_suffix(".lock")))
        if not (code := _read_cache(path)):
            code = _compile(dtype, target)
            with suppress(OSError), write_atomically(path) as partial:
                partial.write_bytes(hashlib.sha256(code).digest() + code)
    return code


def _read_cache(path: Path) -> bytes | None:
    """None if the file is missing or corrupt."""
    try:
        content = path.read_bytes()
    except OSError:
        return None
    checksum, code = content[:CHECKSUM_BYTES], content[CHECKSUM_BYTES:]
    return code if hashlib.sha256(code).digest() == checksum else None


def _compile(dtype: str, target: Target) -> bytes:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")} | {
        "NUMBA_OPT": "0",  # `kernels/codegen.py` optimizes the linked module
        "PYTHONPATH": os.pathsep.join([str(SOURCES.parents[1]), *filter(None, sys.path)]),
        "SEEDBED_KERNEL_DTYPE": dtype,
        "SEEDBED_KERNEL_VECTOR_BYTES": str(target.vector_bytes),
    }
    with TemporaryDirectory() as directory:
        output = Path(directory, "code")
        command = [sys.executable, "-P", "-m", __name__, str(output), target.name, target.features]
        process = subprocess.run(command, env=environment, capture_output=True, check=False)
        if process.returncode:
            raise RuntimeError(f"compiling the trainer failed:\n{process.stderr.decode(errors='replace')}")
        return output.read_bytes()


if __name__ == "__main__":
    sys.modules["scipy"] = None  # type: ignore[assignment]  # numba would import it, for linear algebra only
    from seedbed.network.kernels.codegen import emit_object_code

    _target = Target(sys.argv[2], sys.argv[3], int(os.environ["SEEDBED_KERNEL_VECTOR_BYTES"]))
    Path(sys.argv[1]).write_bytes(emit_object_code(_target.create_machine()))
    os._exit(0)  # tearing down numba's objects would take another half second
