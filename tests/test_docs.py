"""The manual's examples run, its links resolve, and its API reference is current.

A YAML or Python block that cannot run here has `<!-- not run: REASON -->` on the line above it.
The tutorial's shell blocks run in order, after each block marked `<!-- file: NAME -->` is saved as NAME.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote

import pandas as pd
import pytest

import twinexp

ROOT = Path(__file__).parents[1]
TUTORIAL = ROOT / "docs" / "tutorial.md"
MANUAL_PAGES = [ROOT / "README.md", *sorted(set(ROOT.glob("docs/**/*.md")) - {TUTORIAL})]
ALL_PAGES = [*MANUAL_PAGES, TUTORIAL, ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("[a-z]*/README.md"))]
CODE_BLOCK = re.compile(
    r"^(?:<!-- (?P<directive>not run|file): (?P<argument>.+) -->\n+)?"
    r"```(?P<language>\w*)\n(?P<code>(?s:.*?))^```",
    re.MULTILINE,
)


def get_page_name(page):
    return page.relative_to(ROOT).as_posix()


def list_examples(language):
    examples = []
    for page in MANUAL_PAGES:
        text = page.read_text("utf-8")
        for block in CODE_BLOCK.finditer(text):
            if block["language"] == language and not block["directive"]:
                line_number = text.count("\n", 0, block.start()) + 1
                examples.append(pytest.param(block["code"], id=f"{get_page_name(page)}:{line_number}"))
    return examples


def read_prose(page):
    return CODE_BLOCK.sub("", page.read_text("utf-8"))


def list_anchors(page):
    headings = re.findall(r"^#+ (.+)", read_prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture
def working_directory(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    # Rendering is most of a small run's time, and has its own tests.
    monkeypatch.setattr("twinexp.reporting.build.render_report", lambda results: {})
    return tmp_path


@pytest.mark.parametrize("text", list_examples("yaml"))
def test_example_config_runs(working_directory, text):
    (working_directory / "example.yaml").write_text(text, encoding="utf-8")
    results = twinexp.run("example.yaml", quiet=True)
    assert set(results.summary["status"]) == {"ok"}


@pytest.mark.parametrize("code", list_examples("python"))
def test_example_program_runs(working_directory, code):
    (working_directory / "example.py").write_text(code, encoding="utf-8")
    # In a subprocess, since what an example defines would stay registered.
    process = subprocess.run([sys.executable, "example.py"], capture_output=True, text=True)
    assert process.returncode == 0, process.stderr


def test_tutorial_gives_compiled_tables_and_predictions(working_directory):
    has_latex = shutil.which("pdflatex") is not None
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for block in CODE_BLOCK.finditer(TUTORIAL.read_text("utf-8")):
        if block["directive"] == "file":
            Path(block["argument"]).write_text(block["code"], encoding="utf-8")
        elif block["language"] == "sh" and (has_latex or "pdflatex" not in block["code"]):
            process = subprocess.run(
                ["sh", "-ec", block["code"]], env=environment, capture_output=True, text=True
            )
            assert process.returncode == 0, process.stderr
    assert Path("results/visits/tables.pdf").is_file() == has_latex
    assert set(pd.read_csv("labels.csv")["prediction"]) == {"ill", "well"}


def test_api_reference_matches_the_docstrings():
    script = ROOT / "scripts" / "generate_api_reference.py"
    generated = subprocess.run([sys.executable, script], capture_output=True, check=True).stdout
    assert generated == (ROOT / "docs" / "reference" / "api.md").read_bytes(), "Run `make docs`."


@pytest.mark.parametrize("page", ALL_PAGES, ids=get_page_name)
def test_relative_links_resolve(page):
    broken_links = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", read_prose(page))):
        file_name, _, anchor = unquote(link).partition("#")
        target = page.parent / file_name if file_name else page
        if not target.exists() or (anchor and anchor not in list_anchors(target)):
            broken_links.append(link)
    assert not broken_links
