"""From a config file to a validated `Experiment`, with its data, methods and plugins loaded."""
