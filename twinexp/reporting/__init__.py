"""Tables, statistical tests and figures, as pure functions of the result tables."""
