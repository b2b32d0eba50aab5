PYTHON ?= python3
CORES ?= all
BIN := .venv/bin

.PHONY: all quick test test-slurm test-conda test-installed test-docs test-default baseline lint bench docs

all: .venv/ready
	$(BIN)/snakemake --cores $(CORES)

quick: .venv/ready
	$(BIN)/snakemake --cores $(CORES) --config preset=quick

test: .venv/ready
	$(BIN)/pytest -n 2 --dist loadfile

# Needs root and Debian's slurm-wlm and munge.
test-slurm: .venv-slurm/ready
	.venv-slurm/bin/pytest -m slurm tests/workflow/test_slurm.py

test-installed: .venv/ready
	$(BIN)/pytest -m installed tests/workflow/test_installed.py

# Needs conda on PATH.
test-conda: .venv/ready
	$(BIN)/pytest -m conda tests/workflow/test_entry_points.py

test-docs: .venv/ready
	$(BIN)/pytest -n 2 -m docs tests/docs

test-default: .venv/ready
	$(BIN)/pytest -m default_preset

# Only for an intended change of results.
baseline: .venv/ready
	for preset in quick default; do \
	  $(BIN)/snakemake --cores $(CORES) --config preset=$$preset && \
	  $(BIN)/python tests/regression/baseline.py $$preset . || exit 1; \
	done

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

BENCHMARKS ?= trainer double_descent release
# The two OPENBLAS variables are unset because they can halve the speed of the peers.
bench: .venv-bench/ready
	for name in $(BENCHMARKS); do \
	  env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE .venv-bench/bin/python benchmarks/$$name.py || exit 1; \
	done

docs: .venv/ready
	$(BIN)/python -m seedbed.config.reference docs/config.md

# Three environments: the SLURM plugin slows every Snakemake call where no controller answers,
# and the benchmark's peers are large.
.venv/ready: EXTRAS = test
.venv-slurm/ready: EXTRAS = test,slurm
.venv-bench/ready: EXTRAS = bench
%/ready: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15))' 2>/dev/null || { \
	  echo "seedbed requires Python 3.15, and '$(PYTHON)' is older or absent. Install it and run: make PYTHON=python3.15"; \
	  exit 1; } >&2
	@command -v $(firstword $(CC)) >/dev/null || { \
	  echo "Snakemake's dependency 'immutables' requires a C compiler, and '$(CC)' was not found. Install one with"; \
	  echo "'apt install build-essential', 'dnf install gcc' or 'xcode-select --install', or set CC."; \
	  exit 1; } >&2
	$(PYTHON) -m venv $*
	$*/bin/pip install --quiet --constraint constraints.txt --editable '.[$(EXTRAS)]'
	$*/bin/python -m compileall -q src
	touch $@
