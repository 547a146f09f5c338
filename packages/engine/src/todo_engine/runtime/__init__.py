"""The one path that every call takes: validate, authorise, transact, run, journal, commit."""
