"""Lets long work say how far it is without printing anything itself."""

from collections.abc import Callable
from contextvars import ContextVar

Listener = Callable[[str, float | None], None]
listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def announce(stage: str, share_done: float | None = None) -> None:
    if tell := listener.get():
        tell(stage, share_done)
