"""Every figure of the built-in config, in every style."""

import pytest

from seedbed import layout
from seedbed.plotting.rendering import open_figure
from seedbed.protocols.figure import FIGURES
from seedbed.results.study import StudyResults
from tests.figure_checks import STYLES, check_figure

# The quick preset does not draw these; the tests of their study types check them in the same way.
CHECKED_ELSEWHERE = {
    "critical_difference", "performance_profile", "search_budget", "table_difficulty", "table_errors",
    "table_exploration", "table_importance",
}  # fmt: skip
BUILTIN_FIGURES = [name for name, figure in FIGURES.items() if figure.draw.__module__.startswith("seedbed.")]


def list_studies(project):
    results = project.path / layout.RESULTS
    return [StudyResults(path.parent.name, results) for path in sorted(results.glob("tables/*/runs.parquet"))]


@pytest.mark.parametrize("name", sorted(set(BUILTIN_FIGURES) - CHECKED_ELSEWHERE))
def test_a_figure_fits_every_style_and_requires_exactly_its_declared_tables(quick_project, name):
    study = next(study for study in list_studies(quick_project) if name in study.metadata["figures"])
    declared = {*FIGURES[name].tables, "runs"}  # every study has `runs`
    study.metadata["tables"] = list(declared)
    assert {*check_figure(study, name, other_styles=STYLES[1:3]).tables, "runs"} == declared


@pytest.mark.default_preset
@pytest.mark.parametrize("style", STYLES, ids=lambda style: f"{style.name}-{style.geometry}")
def test_all_figures_of_all_studies_fit_when_drawn_in_each_style(quick_project, style):
    for study in list_studies(quick_project):
        for name in study.metadata["figures"]:
            check_figure(study, name, style, other_styles=())


def test_the_noise_caption_states_the_claims_statistic(quick_project):
    study = StudyResults("mnist", quick_project.path / layout.RESULTS)
    outputs = study.get_table("noise", images="noise", model="network").groupby("repeat")["output"]
    with open_figure(study, "noise", STYLES[0].resolve()) as styled:
        expected = (
            f"mean over repeats of the median maximum output is {outputs.median().mean():.3g} for network"
        )
        assert expected in styled.caption
