import shutil
import sys
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seedbed.code_graph import find_closure
from seedbed.config.loading import load_config
from seedbed.execution.fit_planning import list_code_paths
from seedbed.execution.packing import Batch, pack_by_duration, pack_for_cores
from seedbed.execution.planning import Planner, RunOptions
from seedbed.hardware import describe_cpu
from seedbed.plugins import import_object
from tests.in_process import BUILT_IN, prepare_datasets

fit_seconds = st.lists(st.floats(1e-4, 30), min_size=1, max_size=3)
batch_lists = st.lists(st.tuples(st.integers(1, 200), fit_seconds), min_size=1, max_size=6).map(
    lambda items: [
        Batch({f"{index}-{key}": each for key, each in enumerate(seconds)}, range(3, 3 + n))
        for index, (n, seconds) in enumerate(items)
    ]
)


def list_fits(batches):
    return sorted(fit for batch in batches for fit in product(batch.configurations, batch.repeats))


@given(batch_lists, st.floats(1, 500))
def test_packing_by_duration_keeps_every_fit_and_bounds_each_job(batches, job_seconds):
    jobs = pack_by_duration(batches, job_seconds)
    assert list_fits(batch for job in jobs for batch in job) == list_fits(batches)
    longest_repeat = max(batch.repeat_seconds for batch in batches)
    assert max(sum(batch.seconds for batch in job) for job in jobs) <= job_seconds + 1.001 * longest_repeat


@given(batch_lists, st.integers(1, 8), st.booleans())
def test_packing_for_cores_keeps_every_fit(batches, core_count, has_estimates):
    jobs = pack_for_cores(batches, core_count, 0, has_estimates)
    assert list_fits(batch for job in jobs for batch in job) == list_fits(batches)


def test_jobs_share_each_model_equally_whatever_the_estimates():
    batches = [Batch({"forest": 0.001}, range(100)), Batch({"logit": 0.5}, range(100))]
    for job in pack_for_cores(batches, 2, 0, has_estimates=True):
        assert [(tuple(batch.configurations), len(batch.repeats)) for batch in job] == [
            (("forest",), 50),
            (("logit",), 50),
        ]


@pytest.mark.parametrize(("core_count", "longest"), [(2, 100), (8, 30)])
def test_five_long_repeats_keep_every_core_busy(core_count, longest):
    batch = Batch({"network": 20, "linear": 2, "gam": 8, "boosting": 10}, range(5))
    jobs = pack_for_cores([batch], core_count, 0, has_estimates=True)
    assert len(jobs) == core_count
    assert max(sum(batch.seconds for batch in job) for job in jobs) <= longest + 2 * (core_count > 2)


def test_an_ensemble_is_the_same_whichever_job_derives_it(lab):
    block = {"kind": "compare", "dataset": "boston", "record": [], "repeats": 2}
    members = ["constant", "linear", "ridge"]
    for count in (2, 3):
        lab.run(block | {"models": [*members[:count], "ensemble"], "repeats": 1})
    # Repeat 0 has its members in two shards, and repeat 1 in one.
    resumed = lab.run(block | {"models": [*members, "ensemble"]}).get_table("scores", model="ensemble")
    assert [path is None for path, _, _ in get_ensemble_parts(lab.plan)] == [True, False]
    shutil.rmtree("results/shards")
    fresh = lab.run(block | {"models": [*members, "ensemble"]}).get_table("scores", model="ensemble")
    assert all(path for path, _, _ in get_ensemble_parts(lab.plan))
    assert set(fresh["repeat"]) == {0, 1}
    pd.testing.assert_frame_equal(resumed, fresh)


def get_ensemble_parts(plan):
    return next(source["parts"] for source in plan.jobs["analyze/study"].params["sources"] if source["fit"])


def test_a_small_share_of_a_long_run_is_one_job():
    assert len(pack_for_cores([Batch({"key": 0.1}, range(100))], 2, 300, has_estimates=True)) == 1


def test_the_full_preset_writes_hundreds_of_shards(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plan = Planner(load_config({"preset": "full"}, BUILT_IN)).complete_plan(RunOptions(on_cluster=True))
    assert 30 < len(plan.list_jobs("fit")) < 3000
    assert not list(tmp_path.iterdir())


def test_runs_record_the_cpu(lab):
    study = lab.run({"dataset": "curve", "repeats": 2, "models": ["constant"], "figures": []})
    assert set(study.get_table("runs")["cpu"]) == {describe_cpu()}
    extensions = np.show_config(mode="dicts")["SIMD Extensions"]
    assert all(name in describe_cpu() for name in extensions.get("found", ()))


@pytest.mark.parametrize("name", ["digits", "boston", "small_tables", "double_descent", "landscape"])
def test_every_function_that_a_fit_runs_is_hashed(lab, name):
    """The static closure against a trace of the calls."""
    config = lab.configure(
        BUILT_IN["studies"][name], preset="quick", datasets=BUILT_IN["datasets"], models=BUILT_IN["models"]
    )
    prepare_datasets(config)
    by_code = {
        tuple(list_code_paths(each)): each for each in config.configurations["study"] if not each.upstream
    }
    for paths, configuration in by_code.items():
        function = import_object(paths[0])
        function(configuration.spec, 1)  # imports must not run during the trace
        called = set()
        sys.setprofile(
            lambda frame, *_, called=called: called.add(
                (frame.f_globals.get("__name__"), frame.f_code.co_qualname)
            )
        )
        try:
            function(configuration.spec, 0)
        finally:
            sys.setprofile(None)
        hashed = {(node.module.name, node.name.partition(".")[0]) for node in find_closure(paths).nodes}
        own = {
            (module, name.partition(".")[0]) for module, name in called if str(module).startswith("seedbed.")
        }
        own.discard(("seedbed.deferred_imports", "_DeferringFinder"))  # left by a command in this process
        assert len(own) > 2
        assert {
            (module, name) for module, name in own - hashed if name.isidentifier() and name[:2] != "__"
        } == set()
        assert not any(".figures" in module or ".plotting" in module for module, _ in hashed)
