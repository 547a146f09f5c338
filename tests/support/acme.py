"""The enterprise that most tests work in."""

import uuid

from attrs import define

from todo_engine import EngineContainer, TodoEngine


def open_engine(url, clock=None, **config):
    container = EngineContainer(config={"database_url": url, **config})
    if clock:
        container.clock.override(clock)
    return container.engine()


@define
class Acme:
    """An enterprise with the admin alice, the member bob, the agent cursor and the project WEB."""

    engine: TodoEngine
    slug: str

    @classmethod
    def create(cls, engine, slug=None):
        acme = cls(engine, slug or f"acme-{uuid.uuid4().hex[:8]}")
        engine.connect().enterprise.create(slug=acme.slug, admin="alice")
        admin = acme.connect(scope=None)
        admin.member.create(name="bob")
        admin.member.approve(name="cursor")
        admin.project.create(key="WEB", name="Web shop")
        return acme

    def connect(self, actor="alice", *, scope="WEB", acting_for=None):
        slug = f"{self.slug}/{scope}" if scope else self.slug
        return self.engine.connect(scope=slug, actor=actor, acting_for=acting_for)
