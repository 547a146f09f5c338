"""Checks what a store holds against a recomputation."""
