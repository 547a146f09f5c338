"""Reads other trackers' exports into todo-engine. Only these names are public."""

from todo_engine_importers.dates import DateOrder
from todo_engine_importers.files import LARGEST_FILE
from todo_engine_importers.importing import FORMATS, import_path, read_source
from todo_engine_importers.readers.github import read_github_issue

__all__ = ["FORMATS", "LARGEST_FILE", "DateOrder", "import_path", "read_github_issue", "read_source"]
