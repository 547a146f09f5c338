import tomllib
from pathlib import Path

import todo_engine

ROOT = Path(__file__).parents[1]
SUITE = tomllib.loads((ROOT / "pyproject.toml").read_text())
FOLDERS = [file.parent for file in sorted(ROOT.glob("[ph]*/*/pyproject.toml"))]
MEMBERS = [tomllib.loads((folder / "pyproject.toml").read_text())["project"] for folder in FOLDERS]


def test_the_suite_needs_just_what_its_members_need_from_third_parties():
    needed = {
        each for member in MEMBERS for each in member["dependencies"] if not each.startswith("todo-engine")
    }
    assert sorted(needed) == sorted(SUITE["project"]["dependencies"])


def test_the_suite_bundles_every_member():
    packages = [file.parent for folder in FOLDERS for file in folder.glob("src/*/py.typed")]
    bundled = SUITE["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    assert sorted(packages) == sorted(ROOT / each for each in bundled)
    assert len(packages) == len(MEMBERS)


def test_every_distribution_has_the_librarys_version():
    assert {each["version"] for each in (SUITE["project"], *MEMBERS)} == {todo_engine.__version__}
