"""`undula emulator`."""

from pathlib import Path

from cyclopts import App

import undula
from undula import progress
from undula.cli.app import Set, app

emulator = App(name="emulator", help="Train or cross-validate an emulator of the flux power.")
app.command(emulator)


@emulator.command
def train(suite: Path | None = None, /, *, out: Path, set: Set = ()) -> None:
    """Train an emulator on a suite of simulations, and calibrate its errors.

    Parameters
    ----------
    suite
        A training set. By default, the packaged one.
    out
        The folder for emulator.h5.
    """
    with progress.shown():
        path = undula.train_emulator(out, suite=suite, set=set)
    print(path)


@emulator.command
def validate(suite: Path | None = None, /, *, out: Path | None = None, set: Set = ()) -> None:
    """Measure the emulator's error on simulations that it was not trained on.

    Parameters
    ----------
    suite
        A training set. By default, the packaged one.
    out
        A folder for validation.json and report.html.
    """
    from undula.report.wording import ACCURACY_HEADER, accuracy_rows

    with progress.shown():
        summary = undula.validate_emulator(out, suite=suite, set=set)
    for row in [ACCURACY_HEADER, *accuracy_rows(summary)]:
        print("{:<15}{:<24}{:<10}{:>12}{:>11}{:>13}{:>11}{:>16}{:>8}{:>8}".format(*row))
