"""What a label or a sentence names.

`lexicon.py` reads any text into a `Meaning`; `cells.py` and `sentences.py` choose the text to read for a
number. `quantities.py` finds the meaning among a study's quantities, and `stored.py` among stored values.
"""
