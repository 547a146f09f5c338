"""What `todo-engine init` does: to the store, to the pin, and to each IDE's config."""
