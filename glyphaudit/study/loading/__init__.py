"""From what the readers return to runs: one for each variant, task and seed."""
