"""Turns text into index terms. Every store indexes these, so all of them find the same things."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from hashlib import blake2b
from itertools import accumulate
from typing import Any, NamedTuple

import msgspec

from todo_engine.domain.errors import TooLargeError

LONGEST_WORD = 40
MOST_QUERY_WORDS = 64
# PostgreSQL holds a megabyte of distinct words for a row. Only generated text comes near it.
INDEXED_BYTES = 1_000_000
STORED_OVERHEAD = 8
IN_TITLE = "_title_"

# Scripts that are written without spaces: Thai, kana, Han and Hangul.
_UNSPACED = "\u0e00-\u0e7f\u3005\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
# Compiled at its first use, as that takes milliseconds and most commands never need it.
_RUN = rf"([{_UNSPACED}]+)|((?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+)"
# Lowers the letters, and turns all but them and digits into spaces.
_ASCII_WORDS = bytes(ord(each.lower() if each.isalnum() else " ") for each in map(chr, range(128))).ljust(256)
_MENTION = re.compile(r"(?<![\w@])@(\w[\w.-]{0,200})")
_ACCENT = re.compile("[\u0300-\u036f]")
# Letters whose accent is part of the character, so that decomposing leaves them as they are.
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "\u0131": "i", "æ": "ae", "œ": "oe"})


# All that the index finds one entity by.
Words = tuple[str, ...]


class Term(NamedTuple):
    word: str
    prefix: bool = False


class Searchable(NamedTuple):
    """What finds an entity."""

    kind: str
    project: int | None
    live: bool
    title: str
    body: str
    tags: tuple[str, ...] = ()

    def indexed(self) -> Words:
        # No word starts with an underscore, so no query finds a tag by accident.
        tags = [
            kind_tag(self.kind),
            project_tag(self.project),
            *self.tags,
            *([] if self.live else [DELETED.word]),
        ]
        if title := words(self.title):
            tags += [title_tag(self.title), *map(IN_TITLE.__add__, title)]
        tags += map(mention_tag, _MENTION.findall(self.body)) if "@" in self.body else ()
        found = tuple(dict.fromkeys((*tags, *title, *words(self.body))))
        if len(found) * LONGEST_WORD * 4 > INDEXED_BYTES:
            sizes = accumulate(len(word.encode()) + STORED_OVERHEAD for word in found)
            found = tuple(word for word, size in zip(found, sizes, strict=True) if size <= INDEXED_BYTES)
        return found


DELETED = Term("_deleted")


def fold(text: str) -> str:
    """`text` without letter case and accents."""
    if text.isascii():
        return text.lower()
    bare = _ACCENT.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS)


# A title is split several times as it is indexed.
@lru_cache(4)
def words(text: str) -> tuple[str, ...]:
    """The distinct words of a text. Where a script has no spaces, each pair of characters is one."""
    if text.isascii():
        found = tuple(dict.fromkeys(text.encode().translate(_ASCII_WORDS).decode().split()))
        if max(map(len, found), default=0) <= LONGEST_WORD:
            return found
    return tuple(dict.fromkeys(word[:LONGEST_WORD] for word in _split(text, for_query=False)))


def query_terms(query: str) -> tuple[Term, ...]:
    """What a text must all hold to match: each word of the query, whole or as the start of one."""
    found = dict.fromkeys(word[:LONGEST_WORD] for word in _split(query, for_query=True))
    if len(found) > MOST_QUERY_WORDS:
        raise TooLargeError(
            f"The query has {len(found)} words; the limit is {MOST_QUERY_WORDS}.", "Use fewer."
        )
    return tuple(Term(word, prefix=True) for word in found)


def _split(text: str, *, for_query: bool) -> Iterator[str]:
    for unspaced, word in re.findall(_RUN, fold(text)):
        if word:
            yield word
            continue
        # The last character is indexed alone as well, so that every character starts some word.
        starts = max(len(unspaced) - 1, 1) if for_query else len(unspaced)
        yield from (unspaced[start : start + 2] for start in range(starts))


def in_title(term: Term) -> Term:
    """A title's words are also indexed apart, so that finding them does not pass over every other text."""
    return Term(IN_TITLE + term.word, term.prefix)


def title_tag(title: str) -> str:
    return _tag("title", *words(title))


def mention_tag(name: str) -> str:
    """Only letters and digits count, so @ada.lovelace finds the member Ada Lovelace."""
    return _tag("mention", "".join(filter(str.isalnum, fold(name))))


def kind_tag(kind: str) -> str:
    return f"_kind_{kind}"


def project_tag(project: int | None) -> str:
    return f"_project_{project or 0}"


def field_tag(field: str, value: str) -> str:
    return f"_{field}_{value}"


def citation_tag(document: int) -> str:
    return f"_cites_{document}"


@lru_cache(256)
def label_tag(label: str) -> str:
    return _tag("label", label.casefold())


def metadata_tag(key: str, value: Any) -> str:
    """A number and its digits as text give one tag, as a URI or a command line cannot tell them apart."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = value if isinstance(value, str) else msgspec.json.encode(value, order="sorted").decode()
    return _tag("metadata", key, text)


def _tag(*parts: str) -> str:
    return "_" + blake2b("\0".join(parts).encode(), digest_size=10).hexdigest()
