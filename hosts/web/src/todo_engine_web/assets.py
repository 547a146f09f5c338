"""The stylesheets, scripts and icons. A URL names its file's content, so browsers keep it for good."""

import gzip
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from litestar import Request, Response, get
from litestar.exceptions import NotFoundException

FOLDER = Path(__file__).parent / "static"
MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml", ".png": "image/png"}


@dataclass(frozen=True)
class Asset:
    content: bytes
    packed: bytes
    version: str
    media_type: str


@cache
def _assets() -> dict[str, Asset]:
    found = {}
    for file in FOLDER.rglob("*"):
        if media_type := MEDIA_TYPES.get(file.suffix):
            content = file.read_bytes()
            asset = Asset(content, gzip.compress(content), sha256(content).hexdigest()[:10], media_type)
            found[file.relative_to(FOLDER).as_posix()] = asset
    return found


def static(name: str) -> str:
    return f"/static/{name}?v={_assets()[name].version}"


@get("/static/{name:path}", include_in_schema=False)
async def serve(request: Request[Any, Any, Any]) -> Response[bytes]:
    asset = _assets().get(request.path_params["name"].lstrip("/"))
    if asset is None:
        raise NotFoundException
    is_current = request.query_params.get("v") == asset.version
    headers = {
        "cache-control": "public, max-age=31536000, immutable" if is_current else "no-cache",
        "vary": "accept-encoding",
        "x-content-type-options": "nosniff",
    }
    if "gzip" in request.headers.get("accept-encoding", ""):
        headers["content-encoding"] = "gzip"
    content = asset.packed if "content-encoding" in headers else asset.content
    return Response(content, media_type=asset.media_type, headers=headers)
