"""Streamable HTTP, in both eras of the protocol."""
