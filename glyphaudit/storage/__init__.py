"""Confined and hashed reads, manifests, signatures, archives, atomic writes and the executor."""
