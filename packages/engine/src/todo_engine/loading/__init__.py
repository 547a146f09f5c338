"""The one loader: brings in a graph of items under outside names, for plans, imports and sync."""
