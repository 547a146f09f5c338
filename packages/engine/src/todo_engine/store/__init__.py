"""The `ProjectStore` interface and its implementations."""
