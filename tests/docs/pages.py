"""The README and the docs, as Markdown reads them."""

import re
from pathlib import Path

from attrs import Factory, define, frozen
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]


@frozen
class Block:
    language: str
    text: str


@define
class Page:
    path: Path
    anchors: list = Factory(list)
    links: list = Factory(list)
    # The texts in backticks.
    spans: list = Factory(list)
    # Both by the anchor of their section. A row is a list of its cells' Markdown.
    blocks: dict = Factory(dict)
    rows: dict = Factory(dict)

    @classmethod
    def read(cls, path):
        page, previous = cls(path), None
        for token in MarkdownIt("commonmark").enable("table").parse(path.read_text()):
            if token.type in ("fence", "code_block"):
                block = Block(token.info.partition(" ")[0], token.content)
                page.blocks.setdefault(page.anchors[-1], []).append(block)
            elif token.type == "tr_open":
                page.rows.setdefault(page.anchors[-1], []).append([])
            elif token.type == "inline":
                page._add_text(token, previous)
            previous = token.type
        return page

    def _add_text(self, token, opened_by):
        if opened_by == "heading_open":
            self.anchors.append(re.sub(r"[^\w -]", "", token.content.lower()).replace(" ", "-"))
        elif opened_by == "td_open":
            self.rows[self.anchors[-1]][-1].append(token.content)
        for child in token.children:
            if child.type == "code_inline":
                self.spans.append(child.content)
            elif child.type in ("link_open", "image"):
                self.links.append(child.attrs.get("href") or child.attrs["src"])

    def table(self, anchor):
        """The rows of a section's tables, without their heads."""
        return list(filter(None, self.rows[anchor]))


PAGES = {path.name: Page.read(path) for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
EXAMPLES = {f"{name}#{anchor}": some for name, page in PAGES.items() for anchor, some in page.blocks.items()}


def spans_in(markdown):
    return re.findall(r"`([^`]+)`", markdown)
