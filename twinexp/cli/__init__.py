"""The command line."""

from twinexp.cli.group import main

__all__ = ["main"]
