"""The providers that a host or an app configures or overrides."""

from dependency_injector import containers, providers

from todo_engine.engine import TodoEngine
from todo_engine.runtime.services import utc_now
from todo_engine.runtime.settings import Settings
from todo_engine.store.opening import create_database, open_store


class EngineContainer(containers.DeclarativeContainer):
    """Resolving a provider opens no connection: the first call does."""

    #: The fields of `Settings`. Those left out come from the environment.
    config = providers.Configuration()
    settings = providers.ThreadSafeSingleton(Settings.load, config)
    #: A function that gives the time, with its zone.
    clock = providers.Object(utc_now)
    #: A SQLAlchemy `Engine`. Override it to share your app's.
    database = providers.ThreadSafeSingleton(
        create_database,
        settings.provided.url.call(),
        lock_timeout_seconds=settings.provided.lock_timeout_seconds,
    )
    store = providers.ThreadSafeSingleton(
        open_store,
        database,
        migrate=settings.provided.migrate,
        lock_timeout_seconds=settings.provided.lock_timeout_seconds,
    )
    engine = providers.ThreadSafeSingleton(TodoEngine, store=store, settings=settings, clock=clock)
