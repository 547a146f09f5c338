"""Whether two titles nearly match, and the index tags by which such titles find each other."""

from difflib import SequenceMatcher
from zlib import crc32

from todo_engine.domain.words import words

FILLER = frozenset({"a", "an", "the", "to", "of", "for", "in", "on"})
LONGEST_COMPARED = 16
LEAST_LIKENESS = 0.85


def _gist(title: str) -> list[str]:
    return [word.removesuffix("s") for word in words(title) if word not in FILLER]


def likeness_tags(title: str, project: int) -> list[str]:
    """One for its words, and one for them with each left out: titles a word apart share a tag.

    A number is never left out, as "Step 1" is no duplicate of "Step 2".
    """
    gist = sorted(_gist(title))
    optional = (
        [n for n, word in enumerate(gist) if word.isalpha()] if 1 < len(gist) <= LONGEST_COMPARED else []
    )
    variants = [gist, *(gist[:n] + gist[n + 1 :] for n in optional)] if gist else []
    return [f"_like_{crc32(' '.join(each).encode(), project):x}" for each in variants]


def nearly_match(one: str, other: str) -> bool:
    first, second = _gist(one), _gist(other)
    if sorted(first) == sorted(second):
        return True
    return SequenceMatcher(None, " ".join(first), " ".join(second)).ratio() >= LEAST_LIKENESS
