"""What the files mean: what a row is, what is measured, its direction and scale, and the baseline.

Every command decides these here. Each is established by an option, by the format, or by a registered name
that nothing competes with. Otherwise it is left open, and a claim that needs it raises a Question.
"""
