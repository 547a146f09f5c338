"""Other trackers' words for statuses, priorities and types, in English, Spanish, German and French."""

import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache

from todo_engine import ItemType, Priority, Status


@lru_cache(maxsize=4096)
def plain(text: str) -> str:
    """Without case, accents and punctuation."""
    bare = re.sub("[\u0300-\u036f'\u2019]", "", unicodedata.normalize("NFKD", text.casefold()))
    return re.sub(r"[\W_]+", " ", bare).strip()


def by_word[T](meanings: Mapping[T, str]) -> dict[str, T]:
    """Turns each meaning's comma-separated words into a table for looking them up."""
    return {plain(word): meaning for meaning, words in meanings.items() for word in words.split(",")}


STATUSES: dict[str, Status] = by_word({
    "cancelled": "cancelled, canceled, won't do, won't fix, wontfix, duplicate, rejected, declined, invalid,"
    "abandoned, obsolete, not planned, cannot reproduce, dropped, cancelado, cancelada, rechazado, duplicado,"
    "no se hará, abgebrochen, abgelehnt, storniert, Duplikat, wird nicht gemacht, annulé, annulée, rejeté,"
    "doublon, ne sera pas fait",
    "in_review": "in review, review, code review, under review, needs review, ready for review, QA, in QA,"
    "testing, in testing, en revisión, in Prüfung, wird überprüft, en revue, en cours de revue",
    "backlog": "backlog, triage, icebox, draft, deferred, someday, later, on hold, idea, paused, proposed,"
    "zurückgestellt, en espera, en attente",
    "todo": "todo, to do, open, new, pending, ready, not started, unstarted, reopened, planned, blocked,"
    "selected for development, por hacer, tareas por hacer, pendiente, abierto, abierta, nuevo, zu erledigen,"
    "Aufgaben, offen, neu, à faire, ouvert, ouverte, nouveau",
    "in_progress": "in progress, inprogress, doing, started, active, WIP, in development, working on it,"
    "en curso, en progreso, in Arbeit, in Bearbeitung, wird ausgeführt, en cours",
    "done": "done, closed, resolved, complete, completed, finished, fixed, shipped, released, merged, hecho,"
    "listo, finalizada, finalizado, cerrado, cerrada, resuelto, resuelta, fertig, erledigt, geschlossen,"
    "gelöst, abgeschlossen, terminé, terminée, terminé(e), fini, fermé, fermée, résolu, résolue",
})  # fmt: skip

PRIORITIES: dict[str, Priority] = by_word({
    "critical": "critical, highest, urgent, blocker, P0, crítica, urgente, más alta, la más alta, muy alta,"
    "kritisch, höchste, sehr hoch, dringend, critique, bloquant, la plus haute, la plus élevée",
    "high": "high, major, H, P1, must, must have, alta, alto, hoch, haute, élevée, majeur",
    "medium": "medium, normal, M, P2, no priority, none, media, medio, mittel, moyenne, moyen,"
    "should, should have",
    "low": "low, lowest, minor, trivial, L, P3, P4, baja, bajo, más baja, la más baja, muy baja, niedrig,"
    "niedrigste, gering, basse, faible, mineur, la plus basse, could, could have",
})  # fmt: skip

TYPES: dict[str, ItemType] = by_word({
    "epic": "epic, initiative, épica, épique, épopée",
    "story": "story, user story, feature, new feature, historia, récit, histoire",
    "bug": "bug, defect, error, Fehler, bogue, anomalie",
    "task": "task, subtask, sub-task, tarea, subtarea, Aufgabe, Unteraufgabe, tâche, sous-tâche",
})  # fmt: skip


@lru_cache(maxsize=1024)
def guess_status(name: str) -> Status | None:
    """By a known word in the name. Never a finished one after a word such as "not" or "ready for"."""
    words = f" {plain(name)} "
    is_ahead = re.search(r" (not|no|nicht|non|pas|to be|for|almost|awaiting) ", words)
    found = (status for word, status in STATUSES.items() if f" {word} " in words)
    return next((status for status in found if not (is_ahead and status in ("done", "cancelled"))), None)
