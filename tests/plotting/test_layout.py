"""Styles, the layout engine, the defect check, fonts and exported files."""

import json
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from PIL import Image
from pydantic import ValidationError

from seedbed import layout
from seedbed.plotting import fonts
from seedbed.plotting.canvas import Drawing, create_panels
from seedbed.plotting.defects import find_layout_defects
from seedbed.plotting.marks import draw_strips
from seedbed.plotting.rendering import open_figure
from seedbed.plotting.saving import save_figure
from seedbed.plotting.style import Style
from seedbed.protocols import figure as protocol
from seedbed.report.figure_cards import describe_missing_fonts
from seedbed.results.study import StudyResults
from tests.figure_checks import STYLES, check_figure


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study = StudyResults("study")
    study.metadata = {"credits": {}, "fingerprint": "0", "figures": ["custom"]}
    return study


@pytest.fixture
def register(monkeypatch):
    """Register a function that returns a matplotlib figure as the figure `custom`."""

    def register_custom(create_figure):
        custom = protocol.Figure("custom", lambda study: Drawing(create_figure(), "Caption."), "Title", ())
        monkeypatch.setitem(protocol.FIGURES._components, "custom", custom)

    return register_custom


def create_labelled_figure(name="model", title="Title", scale=1.0):
    figure, (left, right) = create_panels(2)
    left.plot([0, scale], [scale, 3 * scale], label=name)
    left.set(title=title, xlabel=title, ylabel=title)
    draw_strips(right, {name: np.array([1, 2, 6]) * scale, "baseline": [scale]})
    return figure


def read_output(suffix):
    return layout.get_figure_path("study", "custom", suffix).read_bytes()


@pytest.mark.parametrize(
    ("add_defect", "expected"),
    [
        (lambda ax: ax.set_title("wide " * 40), "is clipped"),
        (lambda ax: ax.set_xticks([0.5, 0.51], ["first", "second"]), "'first' overlaps 'second'"),
        (lambda ax: ax.figure.text(0.5, 0.5, "stray"), "'stray' overlaps panel 1"),
        (lambda ax: ax.legend(["line"], loc="center"), "covers data"),
        (lambda ax: ax.set_position((0.2, 0.2, 0.02, 0.5)), "has collapsed"),
    ],
)
def test_the_check_finds_each_kind_of_defect(add_defect, expected):
    figure = Figure()
    ax = figure.subplots()
    ax.plot([0, 1], [0, 1])
    assert find_layout_defects(figure) == []
    add_defect(ax)
    assert any(expected in defect for defect in find_layout_defects(figure))


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    name=st.text("Wim_ .$", min_size=20, max_size=90).filter(lambda text: text[0] != "_"),
    title=st.text("Wim_ ", min_size=10, max_size=45),
    exponent=st.integers(-12, 12),
    style=st.sampled_from(STYLES),
)
def test_any_labels_and_magnitudes_fit(study, register, name, title, exponent, style):
    register(lambda: create_labelled_figure(name, title, 10.0**exponent))
    check_figure(study, "custom", style, other_styles=())


@pytest.mark.parametrize(
    ("style", "inches", "font_size"),
    [
        (Style.model_validate("slides"), (40 / 3, 7.5), 18),
        (Style(name="paper", width=5, height=3, font_size=8), (5, 3), 8),
        (Style(width=20, height=11, font_size=30), (20, 11), 30),
    ],
)
def test_files_have_the_size_and_font_of_the_style(study, register, style, inches, font_size):
    register(create_labelled_figure)
    save_figure(study, "custom", style.resolve())
    points = pytest.approx(np.multiply(inches, 72), abs=0.01)
    assert (
        list(map(float, re.search(rb"/MediaBox \[ 0 0 (\S+) (\S+)", read_output("pdf")).groups())) == points
    )
    svg = ElementTree.fromstring(read_output("svg"))
    assert [float(svg.get(side).removesuffix("pt")) for side in ("width", "height")] == points
    with Image.open(layout.get_figure_path("study", "custom", "png")) as image:
        assert image.size == pytest.approx(np.multiply(inches, style.dpi), abs=1)
    assert (b"/Type3" in read_output("pdf")) == (style.name == "report")
    with open_figure(study, "custom", style.resolve()) as styled:
        assert styled.figure.axes[0].xaxis.label.get_size() == font_size


def test_a_width_that_cannot_hold_the_font_is_refused_with_the_remedy():
    with pytest.raises(ValidationError, match=r"set width to at least 8\.0"):
        Style(width=4, font_size=24)
    assert Style(font_size=48).geometry.width == 16


def test_the_csv_has_the_plotted_values_and_no_formula(study, register):
    register(lambda: create_labelled_figure("=1+1"))
    save_figure(study, "custom", Style().resolve())
    assert {path.suffix[1:] for path in layout.RESULTS.glob("figures/study/*")} == {*protocol.FIGURE_SUFFIXES}
    data = pd.read_csv(layout.get_figure_path("study", "custom", "csv"))
    assert data.query("series == 'repeat' and y == \"'=1+1\"")["x"].tolist() == [1, 2, 6]
    assert data.query("series == 'median'")["x"].tolist() == [2, 1]
    assert data.query('series == "\'=1+1"')["y"].tolist() == ["1", "3"]


def create_plain_figure():
    figure = Figure()
    figure.subplots().bar(["a", "b"], [3, 4])
    return figure


def create_figure_with_own_colorbar():
    figure, (ax,) = create_panels()
    figure.colorbar(ax.imshow([[3, 4]]), ax=ax, label="value")
    return figure


@pytest.mark.parametrize("create_figure", [create_plain_figure, create_figure_with_own_colorbar])
def test_a_plugin_may_use_plain_matplotlib(study, register, create_figure):
    register(create_figure)
    save_figure(study, "custom", Style(name="paper").resolve())
    assert json.loads(read_output("json"))["size"][0] == 6.5 * 72
    assert read_output("csv").decode().splitlines()[-1].endswith(",4")
    with open_figure(study, "custom", Style(name="slides").resolve()) as styled:
        assert find_layout_defects(styled.figure) == []


@pytest.mark.filterwarnings("error")
def test_an_installed_font_supplies_missing_glyphs(study, register):
    register(lambda: create_labelled_figure("ᶁ⌚ 𝐀"))  # in matplotlib's STIX fonts, but not in DejaVu Sans
    families, missing = fonts.select_font_families("ᶁ⌚ 𝐀")
    assert len(families) > 1 and not missing
    save_figure(study, "custom", Style(name="paper").resolve())
    assert b"LastResort" not in read_output("svg") and describe_missing_fonts([study]) == ""


@pytest.mark.filterwarnings("error")
def test_without_a_font_there_is_one_message_that_names_one(study, register, monkeypatch):
    default = {fonts.DEFAULT_FAMILY: fonts._load_installed_fonts()[fonts.DEFAULT_FAMILY]}
    monkeypatch.setattr(fonts, "_load_installed_fonts", lambda: default)
    register(lambda: create_labelled_figure("地区", "地区"))
    save_figure(study, "custom", Style().resolve())
    message = describe_missing_fonts([study, study])
    assert '"区地"' in message and message.count("fonts-noto-cjk") == 1
