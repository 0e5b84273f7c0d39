"""`undula data` and `undula examples`."""

from cyclopts import App

from undula import progress
from undula.cli.app import app

data = App(name="data", help="List or download the public data.")
app.command(data)


@data.command(name="list")
def list_files(*names: str) -> None:
    """Show each public file, and where it is or would come from.

    Parameters
    ----------
    names
        Data sets, such as boera2019. By default, all.
    """
    from undula.files import public_data, sources

    for name in public_data.names(*names):
        found = public_data.find(name)
        print(
            name, "here" if found else "remote", found or sources.registry()[name].address, sep="\t"
        )


@data.command
def download(*names: str) -> None:
    """Fetch public files into the cache, for a machine that will be offline.

    Parameters
    ----------
    names
        Data sets, such as boera2019. By default, all.
    """
    from undula.files import public_data

    with progress.shown():
        paths = public_data.download(*names)
    print(*paths, sep="\n")


@app.command
def examples(name: str | None = None, /) -> None:
    """List the packaged configurations, or print one to edit.

    Parameters
    ----------
    name
        The example to print.
    """
    from undula.files import configuration

    if name is not None:
        print(configuration.example(name), end="")
        return
    for each, description in configuration.examples().items():
        print(f"{each:<20}{description}")
