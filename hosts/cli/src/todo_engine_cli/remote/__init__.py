"""The command line as a client of a team's server."""
