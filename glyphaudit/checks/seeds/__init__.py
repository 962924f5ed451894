"""Are the training runs complete and fairly reported?"""
