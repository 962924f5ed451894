"""Do the claims and the written report follow from the files?"""
