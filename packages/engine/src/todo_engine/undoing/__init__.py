"""Taking changes back, as new changes."""
