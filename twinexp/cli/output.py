"""Write a command's output without overwriting any other file."""

import errno
import os
from pathlib import Path

import click

from twinexp.errors import InputError
from twinexp.persistence.atomic import write_atomically
from twinexp.persistence.checksums import compute_checksum


def write_output(content: bytes, path: Path | None, command_name: str) -> None:
    """Write to `path`, or to standard output if it is None.

    An existing file is replaced only if it is empty, equal to `content`, or an unedited output of the
    same command.
    """
    if path is None:
        click.echo(content, nl=False)
        return
    try:
        if path.exists() and not path.is_file():  # a device or a pipe cannot be replaced by a rename
            path.write_bytes(content)
        else:
            _replace_file(content, path, command_name)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def _replace_file(content: bytes, path: Path, command_name: str) -> None:
    target = path.resolve()
    state_directory = target.parent / ".twinexp"
    checksum_path = state_directory / command_name / target.name
    checksum = compute_checksum(target.name, content)
    if target.exists():
        if not os.access(target, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        replaceable_checksums = {checksum, compute_checksum(target.name, b"")}
        if checksum_path.is_file():
            replaceable_checksums.add(checksum_path.read_text(errors="replace"))
        if compute_checksum(target.name, target.read_bytes()) not in replaceable_checksums:
            raise InputError(
                f"{path} was edited, or is not a recorded output of `twinexp {command_name}`, so it is not "
                "overwritten. Delete it, or choose another path with -o."
            )
    # Not parents=True: a missing output directory is an error.
    state_directory.mkdir(exist_ok=True)
    checksum_path.parent.mkdir(exist_ok=True)
    write_atomically({target: content, checksum_path: checksum.encode()})
