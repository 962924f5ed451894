"""Tie the numbers that a report or a model card states to the values that they come from."""
