"""The metrics. Each module lists its own in METRICS, and `registry` is the only table of their names."""
