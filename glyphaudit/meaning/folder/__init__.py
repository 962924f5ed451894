"""What a folder holds: which files are the results, whose they are, and what their paths say."""
