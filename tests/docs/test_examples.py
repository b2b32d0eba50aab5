"""Every example in the README and docs/ runs: page by page, in order, in one directory.

A block whose first line is a comment with a file name is that file. Other `yaml` blocks are the config, and
`text` and `mermaid` blocks are not code.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from seedbed import layout
from tests.docs.sample_files import write_sample_files

pytestmark = pytest.mark.docs

BLOCK_PATTERN = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.DOTALL | re.MULTILINE)
FILE_NAME_PATTERN = re.compile(r"# ([\w/]+\.(?:py|yaml|toml)|Snakefile)\n")
PAGES = [layout.BUNDLE / "README.md", *sorted(layout.BUNDLE.glob("docs/*.md"))]
# Commands that need an environment of their own, and the make target that runs them.
COVERED_ELSEWHERE = {
    "pip install": "test-installed",
    "profiles/slurm": "test-slurm",
    "--profile slurm": "test-slurm",
}


def list_blocks(page):
    return [block for block in BLOCK_PATTERN.findall(page.read_text()) if block[0] not in ("text", "mermaid")]


def run_command(command, directory):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    result = subprocess.run(
        command, cwd=directory, env=environment, capture_output=True, text=True, timeout=500
    )
    assert result.returncode == 0, f"{shlex.join(command)}\n{(result.stdout + result.stderr)[-3000:]}"


def run_shell_line(line, directory):
    command = shlex.split(line, comments=True)
    if target := next(
        (target for text, target in COVERED_ELSEWHERE.items() if text in shlex.join(command)), None
    ):
        command = ["make", target]
    if command[0] == "make":
        return run_command([*command, "--dry-run"], layout.BUNDLE)
    if command[0] == "snakemake" and not (directory / "Snakefile").exists():
        command += ["--snakefile", str(layout.BUNDLE / "Snakefile")]
    is_workflow = command[0] == "snakemake" or command[:2] == ["seedbed", "run"]
    if is_workflow and (directory / "local.yaml").exists() and "--configfile" not in command:
        command += ["--configfile", "local.yaml"]  # the quick preset, whose results are already there
    if "preset=full" in command:
        command.append("--dry-run")
    return run_command(command, directory)


def uses_built_in_studies(blocks):
    code = "\n".join(code for _, code in blocks)
    has_own_config = any(
        language == "yaml" and not FILE_NAME_PATTERN.match(text) for language, text in blocks
    )
    return not has_own_config and bool(
        re.search(r"^(snakemake|seedbed run)|\"results[/\"]", code, re.MULTILINE)
    )


@pytest.mark.parametrize("page", [page for page in PAGES if list_blocks(page)], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, request):
    blocks, python_blocks = list_blocks(page), []
    if uses_built_in_studies(blocks):
        shutil.copytree(request.getfixturevalue("quick_project").path, tmp_path, dirs_exist_ok=True)
    shutil.copytree(layout.BUNDLE / "examples", tmp_path / "examples")
    write_sample_files(tmp_path)
    for language, code in blocks:
        if match := FILE_NAME_PATTERN.match(code):
            (tmp_path / match[1]).write_text(code)
        elif language == "yaml":
            (tmp_path / "config.yaml").write_text(code)
            run_command(["seedbed", "run", "--cores", "2"], tmp_path)
        elif language == "python":
            python_blocks.append(code)
        else:
            assert language == "sh", f"a code block in {page.name} has no known language"
            for line in filter(str.strip, code.replace("\\\n", " ").splitlines()):
                run_shell_line(line, tmp_path)
    if python_blocks:
        (tmp_path / "example.py").write_text("\n".join(python_blocks))
        run_command([sys.executable, "-W", "error::FutureWarning", "example.py"], tmp_path)
