"""Parsing and format detection for delimited text, shared by the readers."""
