"""The critical-difference diagram of Demšar (2006), with Wilcoxon tests in place of Nemenyi's."""

lazy import numpy as np

from seedbed.formatting import format_p_relation
from seedbed.protocols.figure import register_figure
from seedbed.text import format_count
lazy from seedbed.plotting.canvas import DARK_GRAY, GRAY, Drawing, create_panels, truncate_label
lazy from seedbed.plotting.marks import draw_intervals
lazy from seedbed.plotting.plotted_data import attach_data
lazy from seedbed.results.study import StudyResults


@register_figure("critical_difference", title="Critical-difference diagram", tables=("rankings",))
def draw_critical_difference(study: StudyResults) -> Drawing:
    rankings = study.get_rows("rankings")
    ranks, count = rankings["mean_rank"].to_numpy(), len(rankings)
    cliques = rankings.dropna(subset="clique_end")
    clique_rows = count + 0.5 * np.arange(len(cliques))
    axis_row = count + 0.5 * len(cliques)
    figure, (ax,) = create_panels(height=0.24 * (axis_row + 0.5))
    names = [f"{truncate_label(row.model)} ({row.mean_rank:.2f})" for row in rankings.itertuples()]
    colors = [
        "C1" if model == study.get_table("runs")["model"].iloc[0] else "C0" for model in rankings["model"]
    ]
    ax.vlines(ranks, range(count), axis_row, color=GRAY, lw=0.7)
    estimates = rankings[["mean_rank", "mean_rank_low", "mean_rank_high"]]
    draw_intervals(ax, names, estimates, colors, "mean rank with 95% interval over data sets")
    if len(cliques):
        starts, ends = cliques["mean_rank"].to_numpy(), cliques["clique_end"].to_numpy()
        bars = ax.hlines(
            clique_rows, starts, ends, color=DARK_GRAY, lw=3.5, label="no significant difference"
        )
        bars.set_capstyle("projecting")
        attach_data(bars, low=starts, high=ends)
    ax.set(xlabel="mean rank (1 is best)", xlim=(0.8, count + 0.2), ylim=(axis_row, -0.6))
    ax.locator_params(axis="x", integer=True)
    ax.grid(axis="x", visible=False)
    ax.grid(axis="y", visible=True)
    best = rankings.iloc[0]
    friedman = (
        f" Friedman's test gives p {format_p_relation(best['friedman_p'])}."
        if np.isfinite(best["friedman_p"])
        else ""
    )
    return Drawing(
        figure,
        f"""Over {format_count(best["datasets"], "data set")}, {best["model"]} has the best mean rank,
        {best["mean_rank"]:.2f}.{friedman} A black bar joins models of which no two differ significantly
        (Wilcoxon signed-rank tests with Holm's adjustment, at 5%); it does not show that they are
        equivalent.""",
    )
