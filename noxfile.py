"""`uv run nox` runs the checks and the tests, in the workspace's own environment."""

import os

import nox

nox.options.default_venv_backend = "none"
nox.options.sessions = ["lint", "types", "tests"]


@nox.session
def lint(session):
    """Style, and the rules on what may import what."""
    session.run("ruff", "check", ".")
    session.run("ruff", "format", "--check", ".")
    session.run("lint-imports", "--no-logo")


@nox.session
def types(session):
    """mypy, strict, on the source."""
    session.run("mypy", "--num-workers=auto")


@nox.session
def tests(session):
    """The test suite on both stores. With no arguments, it also holds coverage to 90%."""
    if session.posargs:
        session.run("pytest", *session.posargs)
        return
    session.run("coverage", "erase")
    # One more than the cores, as many tests wait for a process or a timeout.
    workers = f"--numprocesses={min((os.cpu_count() or 1) + 1, 4)}"
    session.run("coverage", "run", "-m", "pytest", "-q", workers, "--dist=worksteal")
    session.run("coverage", "combine", "--quiet")
    session.run("coverage", "report", "--format=total")


@nox.session
def bench(session):
    """Time the operations beside their floors. `nox -s bench -- --help` lists the options."""
    session.run("python", "-m", "tests.benchmarks", *session.posargs)


@nox.session
def faults(session):
    """Kill hosts and the database in mid-write, 200 times on each store, and check what is left."""
    session.run("python", "-m", "tests.faults.kills", *session.posargs)


@nox.session
def soak(session):
    """Ten minutes of mixed load from 50 clients on each store, with the server's memory watched."""
    session.run("python", "-m", "tests.faults.soak", *session.posargs)


@nox.session
def schemathesis(session):
    """Fuzz the REST API against its OpenAPI document."""
    session.run(
        "uv", "run", "--group", "fuzz", "python", "-m", "tests.rest.fuzz", *session.posargs, external=True
    )


@nox.session
def conformance(session):
    """The MCP conformance suite against Streamable HTTP, in both eras. Needs Node.js 26."""
    session.run("python", "-m", "tests.mcp_host.conformance", *session.posargs)
