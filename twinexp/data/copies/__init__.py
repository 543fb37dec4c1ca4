"""Detection of copied rows, which must stay in one fold."""
