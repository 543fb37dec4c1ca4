"""Statistical tests that compare methods."""
