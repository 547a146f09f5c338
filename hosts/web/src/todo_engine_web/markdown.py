"""Markdown from anyone, as HTML that is safe to show."""

import re
from functools import cache

from markdown_it import MarkdownIt
from markupsafe import Markup

_SAFE_LINK = re.compile(r"https?://|mailto:|[^:]*(?:[/?#]|$)", re.IGNORECASE)
# Parsing takes time in proportion, and a page may hold many texts.
LONGEST_PARSED = 64_000


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # noqa: N802
        return bool(_SAFE_LINK.match(url.strip()))


@cache
def _parser() -> MarkdownIt:
    # An image would tell its host who reads the page. It becomes a link.
    parser = _Parser("js-default", {"html": False, "breaks": True}).disable("image")
    parser.render("Compiles the rules, before threads share them.")
    return parser


def markdown(text: str | None) -> Markup:
    if len(text := text or "") > LONGEST_PARSED:
        return Markup("<pre>{}</pre>").format(text)
    # Text is escaped by now, so these match only the parser's own tags. Inline styles are not allowed.
    html = re.sub(r'<(t[hd]) style="text-align:(\w+)"', r'<\1 class="align-\2"', _parser().render(text))
    return Markup(html.replace('<a href="', '<a rel="nofollow noreferrer" href="'))
