"""The samples of a task: which are expected, which rows hold them, and what the files say about each."""
