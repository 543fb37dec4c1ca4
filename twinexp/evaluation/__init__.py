"""Tasks, metrics, splitters and protocols: how a method is scored on a problem."""
