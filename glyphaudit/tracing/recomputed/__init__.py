"""The study of an audit as a source: labels that name a recomputed quantity, and its results by value."""
