"""The phone app's shell. It holds nobody's data, as the service worker keeps a copy."""

from todo_engine_web.assets import FOLDER, static
from todo_engine_web.routing import page
from todo_engine_web.templating import templates
from todo_engine_web.visit import Reply, Visit

MANIFEST = "/m/manifest.webmanifest"
ICON_SIZES = (192, 512)
# Modules import each other by their plain names.
MODULES = sorted(f"/static/phone/{file.name}" for file in (FOLDER / "phone").glob("*.js"))
LINKED = ("base.css", "logo.svg", "icons.svg", "phone/phone.css")


@page("/m", public=True)
def shell(visit: Visit) -> Reply:
    return visit.render("phone/shell.html", manifest=MANIFEST, modules=MODULES)


@page("/m/session")
def session(visit: Visit) -> Reply:
    """What the app needs to write with its cookie. No other site can read it, as there is no CORS."""
    visit.keep_token(visit.engine.browser.refresh(visit.token))
    return visit.json({"csrf": visit.csrf_token})


@page(MANIFEST, public=True)
def manifest(visit: Visit) -> Reply:
    icons = [
        {
            "src": static(f"phone/icon-{size}.png"),
            "sizes": f"{size}x{size}",
            "type": "image/png",
            "purpose": use,
        }
        for size in ICON_SIZES
        for use in ("any", "maskable")
    ]
    reply = visit.json(
        {
            "id": "/m",
            "name": "todo-engine",
            "short_name": "My work",
            "start_url": "/m",
            # Signing in happens outside /m, and must stay in the installed app's window.
            "scope": "/",
            "display": "standalone",
            "background_color": "#ffffff",
            "theme_color": "#5558d9",
            "icons": icons,
        }
    )
    reply.media_type = "application/manifest+json"
    return reply


@page("/m/worker.js", public=True)
def worker(_: Visit) -> Reply:
    """Its text names the version of every file, so a new release installs a new worker."""
    versions = [static(each.removeprefix("/static/")) for each in MODULES]
    files = ["/m", *MODULES, *map(static, LINKED)]
    script = templates().get_template("phone/worker.js").render(files=files, versions=versions)
    return Reply(script, media_type="text/javascript", headers={"service-worker-allowed": "/m"})
