"""For each kind of prediction, the signs that it is at chance because it is broken."""
