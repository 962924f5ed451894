"""Find the stored value behind each number of a table by letting its rows and columns vote.

Evidence is counted in natural logarithms: a match that would happen by chance once in 1,000 weighs 6.9.
"""
