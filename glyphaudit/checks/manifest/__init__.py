"""Are these the files that were sent?"""
