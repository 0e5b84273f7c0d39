"""The command line: argument parsing and progress only.

Every module here is imported at each start, so each imports the rest of undula in its commands.
"""

import sys
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper
from pkgutil import iter_modules

from undula.errors import UndulaError


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    from cyclopts import CycloptsError

    from undula.cli.app import app

    # A printed example must be UTF-8, to be read back, and not every encoding has a χ.
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    for module in iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
    try:
        app(arguments, exit_on_error=False, print_error=False)
    except CycloptsError as error:
        return _fail(error, status=2)
    except (UndulaError, OSError) as error:
        return _fail(error, status=1)
    return 0


def _fail(error: Exception, *, status: int) -> int:
    print("undula:", " ".join(str(error).splitlines()), file=sys.stderr)
    return status
