"""Are the variants compared on the same samples?"""
