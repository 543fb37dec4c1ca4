import os
import subprocess
import sys

import pytest

from twinexp.cli.output import write_output
from twinexp.errors import InputError
from twinexp.runner.output_files import write_comparison

OLD_CONTENT = b"prediction\na\n"
NEW_CONTENT = b"prediction\nb\n"


@pytest.fixture
def output_path(tmp_path):
    return tmp_path / "labels.csv"


def test_unedited_output_is_replaced(output_path):
    write_output(OLD_CONTENT, output_path, "predict")
    write_output(NEW_CONTENT, output_path, "predict")
    assert output_path.read_bytes() == NEW_CONTENT


@pytest.mark.parametrize("existing_content", [b"", NEW_CONTENT, NEW_CONTENT.replace(b"\n", b"\r\n")])
def test_empty_or_identical_file_is_replaced(output_path, existing_content):
    output_path.write_bytes(existing_content)
    write_output(NEW_CONTENT, output_path, "predict")
    assert output_path.read_bytes() == NEW_CONTENT


@pytest.mark.parametrize(
    ("earlier_command", "existing_content"),
    [("predict", OLD_CONTENT + b"corrected\n"), ("overview", OLD_CONTENT), (None, OLD_CONTENT)],
)
def test_edited_or_unrecorded_file_is_not_overwritten(output_path, earlier_command, existing_content):
    if earlier_command:
        write_output(OLD_CONTENT, output_path, earlier_command)
    output_path.write_bytes(existing_content)
    with pytest.raises(InputError, match=r"labels\.csv was edited"):
        write_output(NEW_CONTENT, output_path, "predict")
    assert output_path.read_bytes() == existing_content


def test_symbolic_link_is_written_through(output_path, tmp_path):
    link = tmp_path / "link.csv"
    link.symlink_to(output_path)
    write_output(OLD_CONTENT, link, "predict")
    assert link.is_symlink()
    assert output_path.read_bytes() == OLD_CONTENT


def test_edited_comparison_is_not_overwritten(tmp_path):
    write_comparison({"comparison.md": OLD_CONTENT}, tmp_path)
    (tmp_path / "comparison.md").write_bytes(b"edited")
    with pytest.raises(InputError, match=r"comparison\.md"):
        write_comparison({"comparison.md": NEW_CONTENT}, tmp_path)
    assert (tmp_path / "comparison.md").read_bytes() == b"edited"


def run_cli(arguments, stdout):
    command = [sys.executable, "-m", "twinexp", *arguments.split()]
    return subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, text=True)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("arguments", ["--version", "run --help", "inspect iris"])
def test_full_standard_output_is_a_one_line_error(arguments):
    with open("/dev/full", "w") as device:
        process = run_cli(arguments, device)
    assert process.stderr == "Error: Cannot write to standard output: No space left on device.\n"
    assert process.returncode == 2


@pytest.mark.parametrize("arguments", ["--help", "inspect iris"])
def test_closed_pipe_exits_without_message(arguments):
    read_end, write_end = os.pipe()
    os.close(read_end)
    with open(write_end, "w") as pipe:
        process = run_cli(arguments, pipe)
    assert process.returncode == 1
    assert process.stderr == ""
