"""Markdown from anyone, as HTML that is safe to show."""

import re
from collections.abc import Iterator
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from markupsafe import Markup

_SAFE_LINK = re.compile(r"https?://|mailto:|[^:]*(?:[/?#]|$)", re.IGNORECASE)
_BARE_URL = re.compile(r"(\bhttps?://[^\s<>\"]*[^\s<>\".,:;!?')\]])")
_TICK = re.compile(r"(<li>(?:\n<p>)?)\[([ xX])\] ")
# Parsing takes time in proportion, and a page may hold many texts.
LONGEST_PARSED = 64_000
# Each is tried as the start of a link, so a text of nothing else takes seconds.
MOST_BRACKETS = 2_000


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # noqa: N802
        return bool(_SAFE_LINK.match(url.strip()))


def _link(url: str, text: str) -> list[Token]:
    return [
        Token("link_open", "a", 1, attrs={"href": url}),
        Token("text", "", 0, content=text),
        Token("link_close", "a", -1),
    ]


def _with_links(tokens: list[Token], parser: MarkdownIt) -> Iterator[Token]:
    """A bare URL becomes a link. So does an image, which would tell its host who reads the page."""
    depth = 0
    for token in tokens:
        depth += token.nesting if token.tag == "a" else 0
        if token.type == "image":
            url = str(token.attrs["src"])
            parts = _link(url, token.content or url)
            yield from parts[1:2] if depth else parts
        elif token.type == "text" and not depth and "://" in token.content:
            for place, text in enumerate(_BARE_URL.split(token.content)):
                yield from (
                    _link(parser.normalizeLink(text), text) if place % 2 else [token.copy(content=text)]
                )
        else:
            yield token


def _add_links(state: StateCore) -> None:
    for block in state.tokens:
        if block.children:
            block.children = list(_with_links(block.children, state.md))


def _checkbox(match: re.Match[str]) -> str:
    state = 'aria-label="Not done"' if match[2] == " " else 'aria-label="Done" checked'
    return f'{match[1]}<input type="checkbox" disabled {state}>'


@cache
def _parser() -> MarkdownIt:
    parser = _Parser("js-default", {"html": False, "breaks": True})
    parser.core.ruler.push("links", _add_links)
    parser.render("Compiles the rules, before threads share them.")
    return parser


def markdown(text: str | None) -> Markup:
    if len(text := text or "") > LONGEST_PARSED or text.count("[") > MOST_BRACKETS:
        return Markup("<pre>{}</pre>").format(text)
    # Text is escaped by now, so these match only the parser's own tags. Inline styles are not allowed.
    html = re.sub(r'<(t[hd]) style="text-align:(\w+)"', r'<\1 class="align-\2"', _parser().render(text))
    html = html.replace("<table>", '<div class="scrolls" tabindex="0"><table>').replace(
        "</table>", "</table></div>"
    )
    html = _TICK.sub(_checkbox, html)
    return Markup(html.replace('<a href="', '<a rel="nofollow noreferrer" href="'))
