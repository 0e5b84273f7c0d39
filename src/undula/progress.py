"""Long jobs announce their progress here. It is shown only if the caller has asked for it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

_bars: ContextVar["Progress | None"] = ContextVar("bars", default=None)


@contextmanager
def shown() -> Iterator[None]:
    """Draw a bar on standard error for each task that starts within this block."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    hidden = not (console.is_terminal or console.is_jupyter)
    with Progress(console=console, transient=True, redirect_stdout=False, disable=hidden) as bars:
        token = _bars.set(bars)
        try:
            yield
        finally:
            _bars.reset(token)


@contextmanager
def task(description: str) -> Iterator[Callable[[float], None]]:
    """Announce a job. Call the yielded function with the fraction done, from 0 to 1."""
    bars = _bars.get()
    if bars is None:
        yield lambda fraction: None
        return
    bar = bars.add_task(description, total=None)
    try:
        yield lambda fraction: bars.update(bar, total=1, completed=fraction)
    finally:
        bars.remove_task(bar)
