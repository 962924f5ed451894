"""Training runs as a tracker recorded them, turned into the runs of a seed experiment."""
