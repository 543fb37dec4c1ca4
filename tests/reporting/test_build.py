import csv
import io
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt

from twinexp.record import Results
from twinexp.reporting.build import format_terminal_report, render_report
from twinexp.reporting.contents import list_report_files

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")


class ParsedPage(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags = set()
        self.links = []
        self.texts = []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for key, value in attributes if key in ("src", "srcset", "href")]

    def handle_data(self, data):
        self.texts.append(data)


@pytest.fixture(scope="module")
def report_files(markup_results):
    return render_report(markup_results)


def list_figure_names(report_files):
    return {name.removesuffix(".png") for name in report_files if name.endswith(".png")}


def test_every_figure_is_written_as_pdf_and_png(report_files):
    expected_names = {"accuracy", "runtime", "convergence", "sensitivity", "decision", "critical_difference"}
    assert list_figure_names(report_files) == expected_names
    assert all(report_files[f"{name}.pdf"].startswith(b"%PDF") for name in expected_names)


def test_report_files_are_listed_in_advance(markup_results, report_files):
    assert set(report_files) <= set(list_report_files(markup_results.metrics))


def test_loaded_record_renders_identical_bytes(markup_results, report_files, tmp_path):
    record_files = markup_results.encode_files()
    for name, content in record_files.items():
        (tmp_path / name).write_bytes(content)
    assert render_report(Results.load(tmp_path)) == report_files
    assert not set(record_files) & set(report_files)


def test_html_page_is_self_contained_and_escapes_names(markup_results, report_files):
    page = ParsedPage(report_files["report.html"].decode())
    assert not page.tags & {"script", "c", "i"}
    assert set(markup_results.datasets + markup_results.methods) <= set(page.texts)
    assert sum(link.startswith("data:image/png") for link in page.links) == 6
    assert all(link.startswith(("#", "data:")) for link in page.links)


def test_markdown_csv_and_terminal_escape_names(markup_results, report_files):
    names = markup_results.datasets + markup_results.methods
    page = ParsedPage(MarkdownIt().enable("table").render(report_files["accuracy.md"].decode()))
    assert set(names) <= set(page.texts)
    cells = {cell for row in csv.reader(io.StringIO(report_files["accuracy.csv"].decode())) for cell in row}
    assert {name.replace("=1", "'=1") for name in names} <= cells
    text = format_terminal_report(markup_results)
    assert all(name in text for name in [*names, "fit_failed", "Friedman"])


def test_every_terminal_result_table_states_caveats(make_results):
    text = format_terminal_report(
        make_results({"d": {"A": [0.5, 0.6]}}, ("accuracy", "f1"), tuning="same-folds", note="Quick")
    )
    assert text.count("optimistic") == text.count("Quick") == 3


def test_latex_compiles_and_prints_names_verbatim(report_files, compile_latex):
    text = compile_latex(report_files["tables.tex"])
    assert all(name in text for name in ["a_b & <c>|50%", "[NA] {x} #1 ~^\\", "$x", "[U+9E22]"])


def test_report_renders_when_every_job_failed(make_results):
    run = make_results(
        {"d": {"A": [0.5, 0.6], "B": [0.5, 0.6]}}, failures=[("d", "A", 0, 0, "fit failed")]
    ).run
    results = Results(run, pd.DataFrame(), pd.DataFrame(), pd.DataFrame())
    report_files = render_report(results)
    assert b"fit failed" in report_files["report.html"]
    assert not list_figure_names(report_files)
    assert "fit failed" in format_terminal_report(results)


def test_function_values_are_minimised(make_results):
    runs = {"sphere": {"A": [[0.0], [2e-17]], "B": [[1.0], [3.0]]}}
    results = make_results(runs, ("value",))
    results.run["datasets"] = []
    results.config["functions"] = {"names": ["sphere"], "dimensions": 10}
    results.history["score"] = -np.tile(np.linspace(5, 0, 20), 4)
    report_files = render_report(results)
    assert list_figure_names(report_files) == {"runtime", "convergence"}
    assert b"**1.00e-17 " in report_files["value.md"]
    assert b"1-0-0" in report_files["value.md"]
