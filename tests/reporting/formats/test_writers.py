from twinexp.reporting.document import Document, Item, Table
from twinexp.reporting.formats.latex import format_latex_document
from twinexp.reporting.formats.markdown import format_markdown_table
from twinexp.reporting.formats.terminal import format_terminal_table


def test_multipage_latex_table_compiles_with_any_character(compile_latex):
    rows = [["".join(map(chr, range(start, start + 12))), "1"] for start in range(0, 0x500, 12)]
    table = Table(
        title="All", caption="−–—‘’“”… 🙂", header=["Name", "Value"], rows=[*rows, ["last row", "2"]]
    )
    document = Document("Title", {"Results": [Item("all", table)]})
    assert "last row" in compile_latex(format_latex_document(document).encode())


def test_wide_table_is_split_to_fit_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    methods = [f"method {letter}" for letter in "abcde"]
    text = format_terminal_table(
        Table(title="Title", header=["Dataset", *methods], rows=[["iris", *"12345"]])
    )
    assert max(map(len, text.splitlines())) <= 40
    assert all(method in text for method in methods)


def test_each_writer_names_its_own_emphasis_and_keeps_user_text():
    table = Table(
        title="Title",
        protocol="Best in bold!",
        header=["Dataset", "A"],
        rows=[["iris", "1"]],
        best_cells={(0, 1)},
    )
    assert format_terminal_table(table).startswith("Title. Best in bold! Best starred.\n")
    assert format_markdown_table(table).startswith("**Title.** Best in bold! Best in bold.\n")
