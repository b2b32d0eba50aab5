"""Write one study's tables, summaries and figures."""

from seedbed_job import run_job

lazy from seedbed.deferred_imports import skip_artist_docstrings
lazy from seedbed.execution.analysis import write_figures, write_tables
lazy from seedbed.results.study import StudyResults

with run_job(snakemake):
    params, output = snakemake.params, snakemake.output
    write_tables(StudyResults(params.study), params.sources, params.metadata, output.tables, output.summaries)
    if params.metadata["figures"]:
        skip_artist_docstrings()
    write_figures(StudyResults(params.study), params.metadata["figures"], params.style)
