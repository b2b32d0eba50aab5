"""The CPU that a result was computed on."""

import os
import platform
import subprocess
import sys
from functools import cache
from pathlib import Path

lazy import numpy as np


@cache
def describe_cpu() -> str:
    """The model, then the architecture and vector instruction sets, which decide the order of sums."""
    extensions = np.show_config(mode="dicts")["SIMD Extensions"]
    instruction_sets = [*extensions.get("baseline", ()), *extensions.get("found", ())]
    return f"{get_cpu_model()} ({' '.join([platform.machine(), *instruction_sets])})"


def get_job_threads(default: int = 1) -> int:
    """The threads of the running job, which Snakemake exports; `default` outside a job."""
    return int(os.environ.get("OMP_NUM_THREADS", "").partition(",")[0] or default)


def get_cpu_model() -> str:
    if sys.platform == "darwin":
        return subprocess.check_output(
            ["/usr/sbin/sysctl", "-n", "machdep.cpu.brand_string"], text=True
        ).strip()
    lines = (line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines())
    fields = {key.strip(): value.strip() for key, _, value in lines}
    return fields.get("model name") or f"CPU part {fields.get('CPU part', 'unknown')}"
