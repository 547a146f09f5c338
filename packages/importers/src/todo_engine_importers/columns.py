"""What the columns of a table are called, in English, Spanish, German and French."""

import re
from collections.abc import Sequence

from todo_engine_importers.vocabulary import by_word, plain

# Where a table has two names for one thing, the earlier one here wins and the other goes to metadata.
_MEANINGS = by_word({
    "title": "title, summary, task name, task title, issue title, card name, item name, subject, título,"
    "resumen, Titel, Zusammenfassung, titre, résumé, task, todo, to do, action item, work item, tarea,"
    "Aufgabe, tâche, title 1, issue name, issue summary, bug title, story title, name, nombre, nom,"
    "user story, historia de usuario, requirement, item, task description, activity",
    "key": "issue key, work item key, clave de incidencia, clave de la incidencia, clave de actividad,"
    "Vorgangsschlüssel, clé de ticket, clé du ticket, clé de demande, clé de la demande, key, clave,"
    "Schlüssel, clé",
    "id": "id, issue id, work item id, task id, card id, ticket id, ID de la incidencia, ID de incidencia,"
    "Vorgangs-ID, ID de ticket, ID du ticket, identifier, number, ref, nr",
    "description": "description, details, body, notes, card description, descripción, Beschreibung",
    "status": "status, state, estado, état, statut, Zustand",
    "section": "section/column, list name",
    "stage": "stage",
    "status_category": "status category, categoría de estado, Statuskategorie, catégorie d'état",
    "resolution": "resolution, resolución, Lösung",
    "type": "type, issue type, work type, work item type, kind, tipo de incidencia, tipo, Vorgangstyp, Typ,"
    "type de ticket, type de demande",
    "priority": "priority, prio, prioridad, Priorität, priorité",
    "assignee": "assignee, assignees, assigned to, owner, responsible, responsable, persona asignada,"
    "zugewiesene Person, Bearbeiter, Verantwortlich, personne assignée, assigné à, members",
    "assignee_id": "assignee id, ID de la persona asignada, ID der zugewiesenen Person,"
    "ID de la personne assignée",
    "reporter": "reporter, informador, Autor, rapporteur",
    "reporter_id": "reporter id, ID del informador, ID des Autors, ID du rapporteur, ID de rapporteur",
    "creator": "creator, created by, author, creador, Ersteller, créateur",
    "creator_id": "creator id, ID del creador, Ersteller-ID, ID du créateur, ID de créateur",
    "watchers": "watchers, interesados, observadores, Beobachter, observateurs",
    "watchers_id": "watchers id, ID de los interesados, ID de los observadores, ID des Beobachters,"
    "ID des observateurs",
    "project_lead": "project lead, responsable del proyecto, Projektleiter, chef de projet",
    "project_lead_id": "project lead id, ID del responsable del proyecto, ID des Projektleiters,"
    "ID de responsable de projet",
    "created": "created, created at, created on, created date, date created, created time, creada, creado,"
    "Erstellt, création, créé",
    "updated": "updated, updated at, updated on, last updated, modified, last modified, actualizada,"
    "actualizado, Aktualisiert, mise à jour, mis à jour",
    "started": "started, started at",
    "finished": "finished, finished at, resolved, completed at, closed at, completed on, completed, closed,"
    "done, resuelta, resuelto, Erledigt, résolu, résolue",
    "due": "due, due date, due on, deadline, fecha de vencimiento, vencimiento, Fälligkeitsdatum, Fällig,"
    "date d'échéance, échéance, target date, end date, fecha límite, date limite",
    "start": "start, start date, fecha de inicio, Startdatum, date de début",
    "defer_until": "defer until",
    "labels": "labels, label, tags, tag, etiquetas, Stichwörter, Stichwort, étiquettes",
    "parent": "parent key, clave principal, übergeordneter Schlüssel, clé parent, parent, parent id,"
    "parent issue, parent task, principal, padre, übergeordnet, übergeordnetes Element",
    "epic": "epic link, enlace de épica, Epic-Verknüpfung, lien d'épopée",
    "depends_on": "depends on, blocked by, dependencies, predecessors, blocked by (dependencies),"
    "inward issue link (Blocks), dependencias, Abhängigkeiten, dépendances",
    "blocks": "blocks, blocking, blocking (dependencies), outward issue link (Blocks)",
    "relates": "relates, related to, outward issue link (Relates)",
    "duplicates": "duplicates, duplicate of, outward issue link (Duplicate)",
    "sprint": "sprint, iteration, cycle name",
    "milestone": "milestone, project milestone, hito, Meilenstein, jalon",
    "release": "release, fix versions, fix version/s, fix version, versiones corregidas, Lösungsversionen,"
    "Lösungsversion(en), versions corrigées",
    "points": "points, story points, story point estimate, puntos de historia",
    "hours": "hours, estimate hours, estimated hours, estimate (h)",
    "original_estimate": "original estimate, estimación original, ursprüngliche Schätzung,"
    "estimation originale, estimation d'origine",
    "criteria": "criteria, acceptance criteria, criterios de aceptación, Akzeptanzkriterien,"
    "critères d'acceptation",
    "comments": "comments, comment, comentario, comentarios, comentar, Kommentar, commentaire",
    "attachments": "attachments, attachment, adjunto, archivo adjunto, Anhang, pièce jointe, pièces jointes",
    "references": "references, url, link, links, card url",
    "project_key": "project key, clave del proyecto, Projektschlüssel, clé de projet, clé du projet",
    "project": "project, project name, nombre del proyecto, proyecto, Projektname, Projekt, nom du projet,"
    "projet",
})  # fmt: skip
_RANKS = {name: rank for rank, name in enumerate(_MEANINGS)}
# As in DependsOn and duedate.
_RUN_TOGETHER = {name.replace(" ", ""): name for name in _MEANINGS}
_CUSTOM = re.compile(
    r"^(custom field|campo personalizado|benutzerdefinierte\w* feld\w*|champs? personnalises?) "
)
# Jira has two columns for each type of link, with the type in brackets.
_LINK = re.compile(r"([^(]+)\((.+)\)\s*")
_LINK_WORDS = re.compile(r"issue link|(enlace|vinculo).*(incidencia|actividad)|verknupfung|lien d")
_INWARD = re.compile(r"inward|entra|intern|eingehend|innen")
_LINK_TYPES = by_word({
    "blocks": "blocker, bloquea, bloquear, blockiert, blockieren, bloque, bloquer",
    "relates": "related, relacionar, relacionado, Beziehung, lier",
    "duplicate": "duplicado, duplicar, Duplikat, doublon, dupliquer",
})  # fmt: skip
# Jira spreads each of these over several columns, of which a row fills the one that its project uses.
_SPREAD = ("points", "parent", "start", "due")


def meaning_of(header: str) -> str | None:
    return _MEANINGS.get(_name(header)) if len(header) < 100 else None


def _name(header: str) -> str:
    name = _CUSTOM.sub("", plain(header.replace("Σ", "total")))
    if (link := _LINK.fullmatch(header)) and _LINK_WORDS.search(words := plain(link[1])):
        kind = _LINK_TYPES.get(plain(link[2]), plain(link[2]))
        return f"{'inward' if _INWARD.search(words) else 'outward'} issue link {kind}"
    return "number" if header.strip() == "#" else _RUN_TOGETHER.get(name, name)


def keys_of(headers: Sequence[str]) -> list[str]:
    """For each column its meaning, or else its name as a key for metadata. Repeated columns share a key."""
    columns = [
        (bool(_CUSTOM.match(plain(header[:200]))), _name(header[:200]) or f"column {number}")
        for number, header in enumerate(headers, 1)
    ]
    # A custom field never takes the place of one of Jira's own, whatever it is called.
    known = sorted((each[0], _RANKS[each[1]], each) for each in {*columns} if each[1] in _RANKS)
    winners = {_MEANINGS[column[1]]: column for *_, column in reversed(known)}
    meanings = {column: meaning for meaning, column in winners.items()}
    keys = []
    for column in columns:
        key = column[1].replace(" ", "_")
        keys.append(meanings.get(column) or (f"other_{key}" if key in winners else key))
    return keys


def stand_ins_of(headers: Sequence[str], keys: Sequence[str]) -> list[tuple[str, str]]:
    """The key of each column that counts where a row has nothing else for its meaning, and that meaning."""
    columns = zip(keys, map(meaning_of, headers), strict=True)
    return [(key, meaning) for key, meaning in columns if meaning in _SPREAD and key != meaning]
