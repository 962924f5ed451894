"""The usual mistakes in exporting each kind of prediction, and how each is undone."""
