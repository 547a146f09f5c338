"""Making, finding and checking the secret keys. Only their hashes are stored."""

import secrets
from datetime import datetime
from hashlib import sha256

from attrs import define

from todo_engine.domain.api_keys import ApiKeyRecord
from todo_engine.domain.errors import UnauthorizedError
from todo_engine.domain.query import equal
from todo_engine.store.interface import ProjectStore

API_KEY_PREFIX, CONTEXT_KEY_PREFIX = "tek_", "tec_"


def new_key(prefix: str) -> str:
    return prefix + secrets.token_urlsafe(32)


def key_hash(key: str) -> str:
    # A key is random and long, so a fast hash is as safe as a slow one.
    return sha256(key.encode(errors="replace")).hexdigest()


def bad_context_key() -> UnauthorizedError:
    return UnauthorizedError(
        "The context_key is not valid, or has expired.",
        "Connect again, and use the key that the handshake gives.",
    )


def bad_api_key() -> UnauthorizedError:
    return UnauthorizedError(
        "The API key is not valid: it is wrong, has expired or was revoked.",
        "Send `Authorization: Bearer KEY`. "
        "An admin makes a key with `todo-engine api-key create --member NAME`.",
    )


@define
class KnownKey:
    """What never changes about an API key. Whether it still works is checked in each call."""

    enterprise: int
    pk: int
    uuid: str
    member: int
    noted_at: datetime | None = None


def find_api_key(store: ProjectStore, known: dict[str, KnownKey], api_key: str) -> KnownKey:
    hashed = key_hash(api_key)
    if hashed not in known:
        with store.directory() as directory:
            owners = directory.owners(ApiKeyRecord, equal("key_hash", hashed))
        if not owners:
            raise bad_api_key()
        with store.read(owners[0]) as transaction:
            (record,) = transaction.find(ApiKeyRecord, equal("key_hash", hashed))
        known[hashed] = KnownKey(owners[0], record.pk, record.uuid, record.member)
    return known[hashed]
