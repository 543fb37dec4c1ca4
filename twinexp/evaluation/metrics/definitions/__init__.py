"""The built-in metrics. Every module here is imported automatically."""
