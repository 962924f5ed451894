"""Flatten result files into keyed values, and index them."""
