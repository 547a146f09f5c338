"""The store for teams and servers."""
