"""The plan of a package in which new.csv is claimed to beat old.csv."""

PLAN = """version = 1
[[variants]]
path = "old.csv"
[[variants]]
path = "new.csv"
[[claims]]
claim = "mean better"
baseline = "old"
"""
