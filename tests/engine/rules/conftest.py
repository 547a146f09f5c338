import pytest


@pytest.fixture
def new(todo):
    """Creates an item as alice, and gives its id."""
    return lambda type="task", **fields: todo.work_item.create(title="An item", type=type, **fields).id


@pytest.fixture
def get(todo):
    return lambda id: todo.work_item.get(id=id)


@pytest.fixture
def update(todo):
    return lambda id, **fields: todo.work_item.update(id=id, **fields)


@pytest.fixture
def ready(todo):
    return lambda: [row.id for row in todo.task.list(ready=True, sort="created").items]
