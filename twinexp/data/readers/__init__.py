"""File readers: one module per format, each listed in `dispatch.READERS`."""
