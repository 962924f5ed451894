"""The order probe: from content alone, are the rows of an array in the order that their ids claim?"""
