"""Paths to the values of a config, and errors that cite them."""

from twinexp.errors import InputError

KeyPath = tuple[str | int, ...]  # mapping keys and list indices, from the root


def make_located_error(location: str, key: KeyPath, message: object) -> InputError:
    """Return an InputError of the form "my.yaml, line 3: protocol.folds: message"."""
    dotted_key = ".".join(map(str, key))
    return InputError(": ".join(filter(None, [location, dotted_key, str(message)])))
