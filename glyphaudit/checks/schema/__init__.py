"""Does each file hold what its format promises?"""
