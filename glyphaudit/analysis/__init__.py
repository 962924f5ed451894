"""From a study to its results and claim tests. Nothing here reads a file or raises a finding."""
