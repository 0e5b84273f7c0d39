"""`undula cobaya`."""

import undula
from undula.cli.app import Config, Set, app


@app.command
def cobaya(config: Config, /, *, official: bool = False, set: Set = ()) -> None:
    """Print the same analysis as an input for Cobaya.

    Parameters
    ----------
    official
        Take Planck's official likelihoods in place of undula's: unbinned Plik for planck.
    """
    from undula.files.configuration import to_yaml

    print(to_yaml(undula.cobaya_input(config, official=official, set=set)), end="")
