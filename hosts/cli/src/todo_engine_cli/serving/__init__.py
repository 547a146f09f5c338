"""What `todo-engine serve` runs: the REST and MCP hosts on one port, in one process or several."""
