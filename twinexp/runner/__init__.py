"""Plan and execute the jobs of an experiment, cache their results and write the output directory."""
