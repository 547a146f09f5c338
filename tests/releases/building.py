"""Builds a store and an export with the engine of any commit.

python -m tests.releases.building COMMIT EMPTY_DATABASE_URL EXPORT_FILE
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
# Read on import, before a test has been given a home of its own, which lacks git's settings.
ENVIRONMENT = dict(os.environ)


def _run(*command, **options):
    done = subprocess.run(command, capture_output=True, **options)
    if done.returncode:
        raise RuntimeError(f"{' '.join(map(str, command[:3]))} failed:\n{done.stderr.decode()}")
    return done.stdout


def unpack_engine(commit, folder):
    archive = _run("git", "archive", commit, "packages/engine/src", cwd=ROOT, env=ENVIRONMENT)
    _run("tar", "-x", "--strip-components=3", input=archive, cwd=folder)


def build(folder, url, export):
    """Gives the keys that the engine in `folder` made, and its answers to `filling.READS`."""
    script = Path(__file__).with_name("filling.py")
    env = os.environ | {"PYTHONPATH": str(folder)}
    built = json.loads(_run(sys.executable, "-P", script, url, export, env=env))
    if not Path(built.pop("code")).is_relative_to(folder):
        raise RuntimeError("The installed engine ran in place of the commit's.")
    return built


if __name__ == "__main__":
    if len(sys.argv) != 4:
        raise SystemExit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        unpack_engine(sys.argv[1], folder)
        build(folder, *sys.argv[2:])
