"""How work items are found, changed and shown. The operations on items share this."""
