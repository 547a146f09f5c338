"""The operations, one module a group."""
