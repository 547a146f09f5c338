"""Where the marks of each chart go. Templates draw them, so that every label is escaped in one place."""
