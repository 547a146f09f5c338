"""What the columns of a table are called, in English, Spanish, German and French."""

import re
from collections.abc import Sequence

from todo_engine_importers.vocabulary import by_word, plain

# Where a table has two names for one thing, the earlier one here wins and the other goes to metadata.
_MEANINGS = by_word({
    "title": "title, summary, task name, task title, issue title, card name, item name, subject, título,"
    "resumen, Titel, Zusammenfassung, titre, résumé, name, task, item, todo, to do, action item, work item,"
    "tarea, nombre, Aufgabe, tâche, nom",
    "key": "issue key, work item key, clave de incidencia, clave de la incidencia, clave de actividad,"
    "Vorgangsschlüssel, clé de ticket, clé du ticket, clé de demande, clé de la demande, key, clave,"
    "Schlüssel, clé",
    "id": "id, issue id, work item id, task id, card id, ticket id, ID de la incidencia, ID de incidencia,"
    "Vorgangs-ID, ID de ticket, ID du ticket, identifier, number, ref, nr",
    "description": "description, details, body, notes, card description, descripción, Beschreibung",
    "status": "status, state, estado, état, statut, Zustand, list name, section/column",
    "stage": "stage",
    "status_category": "status category, categoría de estado, Statuskategorie, catégorie d'état",
    "resolution": "resolution, resolución, Lösung",
    "type": "type, issue type, work type, work item type, kind, tipo de incidencia, tipo, Vorgangstyp, Typ,"
    "type de ticket, type de demande",
    "priority": "priority, prio, prioridad, Priorität, priorité",
    "assignee": "assignee, assignees, assigned to, owner, responsible, responsable, persona asignada,"
    "zugewiesene Person, Bearbeiter, Verantwortlich, personne assignée, assigné à",
    "assignee_id": "assignee id, ID de la persona asignada, ID der zugewiesenen Person,"
    "ID de la personne assignée",
    "reporter": "reporter, informador, Autor, rapporteur",
    "reporter_id": "reporter id, ID del informador, ID des Autors, ID du rapporteur",
    "creator": "creator, created by, author, creador, Ersteller, créateur",
    "creator_id": "creator id, ID del creador, Ersteller-ID, ID du créateur",
    "created": "created, created at, created on, created date, date created, created time, creada, creado,"
    "Erstellt, création, créé",
    "updated": "updated, updated at, updated on, last updated, modified, last modified, actualizada,"
    "actualizado, Aktualisiert, mise à jour, mis à jour",
    "started": "started, started at",
    "finished": "finished, finished at, resolved, completed at, closed at, completed on, completed, closed,"
    "done, resuelta, resuelto, Erledigt, résolu, résolue",
    "due": "due, due date, due on, deadline, fecha de vencimiento, vencimiento, Fälligkeitsdatum, Fällig,"
    "date d'échéance, échéance",
    "start": "start, start date, fecha de inicio, Startdatum, date de début",
    "defer_until": "defer until",
    "labels": "labels, label, tags, tag, etiquetas, Stichwörter, Stichwort, étiquettes",
    "parent": "parent, parent key, parent id, parent issue, parent task, principal, padre, übergeordnet,"
    "übergeordnetes Element",
    "epic": "epic link, enlace de épica, Epic-Verknüpfung, lien d'épopée",
    "depends_on": "depends on, blocked by, dependencies, predecessors, inward issue link (Blocks)",
    "blocks": "blocks, blocking, outward issue link (Blocks)",
    "relates": "relates, related to, outward issue link (Relates)",
    "duplicates": "duplicates, duplicate of, outward issue link (Duplicate)",
    "sprint": "sprint, iteration, cycle name",
    "milestone": "milestone, project milestone, hito, Meilenstein, jalon",
    "release": "release, fix versions, fix version/s, fix version, versiones corregidas, Lösungsversionen,"
    "Lösungsversion(en), versions corrigées",
    "points": "points, story points, story point estimate, puntos de historia",
    "hours": "hours, estimate hours, estimated hours",
    "original_estimate": "original estimate, estimación original, ursprüngliche Schätzung,"
    "estimation originale, estimation d'origine",
    "criteria": "criteria, acceptance criteria, criterios de aceptación, Akzeptanzkriterien,"
    "critères d'acceptation",
    "comments": "comments, comment, comentario, comentarios, comentar, Kommentar, commentaire",
    "attachments": "attachments, attachment, adjunto, archivo adjunto, Anhang, pièce jointe, pièces jointes",
    "references": "references, url, link, links",
    "project_key": "project key, clave del proyecto, Projektschlüssel, clé de projet, clé du projet",
    "project": "project, project name, nombre del proyecto, proyecto, Projektname, Projekt, nom du projet,"
    "projet",
})  # fmt: skip
_RANKS = {name: rank for rank, name in enumerate(_MEANINGS)}
_CUSTOM = re.compile(
    r"^(custom field|campo personalizado|benutzerdefinierte\w* feld\w*|champs? personnalises?) "
)
_LINK = re.compile(r"(.*(?:enlace|vinculo|verknupfung|lien).*) (blocks|relates|duplicate)")
_INWARD = re.compile(r"entra|intern|eingehend|innen")


def meaning_of(header: str) -> str | None:
    return _MEANINGS.get(_name(header)) if len(header) < 100 else None


def _name(header: str) -> str:
    name = _CUSTOM.sub("", plain(header.replace("Σ", "total")))
    if link := _LINK.fullmatch(name):
        return f"{'inward' if _INWARD.search(link[1]) else 'outward'} issue link {link[2]}"
    return "number" if header.strip() == "#" else name


def keys_of(headers: Sequence[str]) -> list[str]:
    """For each column its meaning, or else its name as a key for metadata. Repeated columns share a key."""
    names = [_name(header[:200]) or f"column {number}" for number, header in enumerate(headers, 1)]
    winners: dict[str, str] = {}
    for name in sorted(_RANKS.keys() & names, key=_RANKS.__getitem__):
        winners.setdefault(_MEANINGS[name], name)
    meanings = {name: meaning for meaning, name in winners.items()}
    return [meanings.get(name) or name.replace(" ", "_") for name in names]
