"""The application to which each file of this package adds its commands."""

from typing import Annotated

from cyclopts import App, Parameter

app = App(
    name="undula",
    help="Find or rule out features in the cosmological power spectrum.",
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
    result_action="return_none",
)

Config = Annotated[str, Parameter(help="A YAML file, or the name of a packaged example.")]
Set = Annotated[
    tuple[str, ...],
    Parameter(
        name="--set",
        help="Change a key of the configuration, as a.b=value. May be repeated.",
        show_default=False,
    ),
]
At = Annotated[tuple[str, ...], Parameter(consume_multiple=True, show_default=False)]
