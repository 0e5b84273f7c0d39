"""Find or rule out features in the cosmological power spectrum.

Each command has a function here. They are imported on first use, so `import undula` is instant.
"""

from pkgutil import resolve_name
from typing import Any

from undula.errors import UndulaError

_FUNCTIONS = {
    "run": "undula.workflows.run:run",
    "evaluate": "undula.workflows.evaluate:evaluate",
    "profile": "undula.workflows.profile:profile",
    "mock": "undula.workflows.mock:mock",
    "fit_dao": "undula.workflows.fit_dao:fit_dao",
    "train_emulator": "undula.workflows.emulator:train_emulator",
    "validate_emulator": "undula.workflows.emulator:validate_emulator",
    "reconstruct": "undula.workflows.reconstruction:reconstruct",
    "significance": "undula.workflows.significance:significance",
    "simulate": "undula.workflows.simulation:simulate",
    "flux_power": "undula.workflows.snapshot:flux_power",
    "music_inputs": "undula.workflows.music:music_inputs",
    "run_campaign": "undula.workflows.campaign.run:run_campaign",
    "campaign_status": "undula.workflows.campaign.status:campaign_status",
    "merge_campaigns": "undula.workflows.campaign.merge:merge_campaigns",
    "compare": "undula.workflows.comparison:compare",
    "cobaya_input": "undula.plugins.input:cobaya_input",
    "progress_bars": "undula.progress:shown",
    "example": "undula.files.configuration:example",
    "examples": "undula.files.configuration:examples",
    "download_data": "undula.files.public_data:download",
}

__all__ = ["UndulaError"]
__all__ += list(_FUNCTIONS)


def __getattr__(name: str) -> Any:
    if name not in _FUNCTIONS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return resolve_name(_FUNCTIONS[name])


def __dir__() -> list[str]:
    return __all__
