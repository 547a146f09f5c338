"""An item's history and links, as its page words them."""

from collections import defaultdict

from todo_engine import Change, ItemDetail

# By a link's type: what it is called on the item that it starts from, and on the other.
# What blocks an item has a section of its own.
LINK_HEADINGS = {
    "blocks": ("Blocks", None),
    "relates": ("Related", "Related"),
    "duplicates": ("Duplicates", "Copies"),
    "discovered_from": ("Found in", "Led to"),
}
LONGEST_VALUE = 40


def deed(change: Change) -> str:
    """What follows the actor's name. A derived change has no actor, and so is a whole sentence."""
    old, new = change.old, change.new
    if "status" in old and "status" in new:
        move = f"from {_plain(old['status'])} to {_plain(new['status'])}"
        return f"It moved {move}" if change.cause else f"moved it {move}"
    if change.cause:
        return f"It was {_plain(change.action)}"
    if change.entity == "link" and {"source", "type", "target"} <= (link := new or old).keys():
        return f"{_plain(change.action)}: {link['source']} {_plain(link['type'])} {link['target']}"
    if change.action == "updated" and change.entity == "work_item":
        values = dict.fromkeys(change.omitted) | new
        return "updated " + ", ".join(_setting(name, value) for name, value in values.items())
    if change.action == "undone":
        return "undid a change"
    if change.action == "moved" and new.get("parent"):
        return f"moved it under {new['parent']}"
    if change.entity == "comment" and change.action != "commented":
        return f"{_plain(change.action)} a comment"
    return _plain(change.action) + ("" if change.action == "commented" else " it")


def neighbours(item: ItemDetail) -> list[tuple[str, list[str]]]:
    """The ids of the items that it is linked with, under each heading."""
    found = defaultdict(list)
    for link in item.links:
        is_target = link.target == item.id
        if heading := LINK_HEADINGS[link.type][is_target]:
            found[heading].append(link.id if is_target else link.target)
    return list(found.items())


def _plain(name: str) -> str:
    return name.replace("_", " ")


def _setting(name: str, value: object) -> str:
    text = f"{value:.10g}" if isinstance(value, float | int) else value
    is_brief = isinstance(text, str) and 0 < len(text) <= LONGEST_VALUE and name != "description"
    return f"{_plain(name)} to {text}" if is_brief else _plain(name)
