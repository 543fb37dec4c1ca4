"""The schema of a config, and the parsing of its YAML."""
