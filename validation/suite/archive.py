"""The raw simulations of `dao-suite`, packed small enough to keep.

`python validation/suite/archive.py restore FOLDER` makes a campaign's folder of them, which
`undula campaign run dao-suite --out FOLDER` finishes or extends. `save` packs what is new there.
"""

import json
import shutil
import sys
from pathlib import Path

import numpy as np

from undula.files import atomic
from undula.workflows.campaign import ledger
from undula.workflows.campaign.options import Campaign
from undula.workflows.campaign.run import PRODUCTS

ARCHIVE = Path(__file__).parent / "runs"
STEP = 1e-4  # in ln P


def packed(result):
    """ln P in whole steps, differenced along the mean flux, where it is smooth."""
    numbers = []
    for each in result["snapshots"]:
        power = [*each["rescalings"].pop("p1d_kms"), each.pop("p1d_kms")]
        steps = np.rint(np.log(power) / STEP).astype(np.int32)
        numbers.append(np.diff(steps, 2, axis=0, prepend=np.zeros((2, steps.shape[1]), np.int32)))
        each["k_skm"] = [each["k_skm"][0], len(each["k_skm"])]
    return np.concatenate([each.ravel() for each in numbers])


def unpacked(result, numbers):
    for each in result["snapshots"]:
        first, modes = each["k_skm"]
        rows = len(each["rescalings"]["tau_eff"]) + 1
        own, numbers = np.split(numbers, [rows * modes])
        *rescaled, fiducial = np.exp(STEP * own.reshape(rows, modes).cumsum(0).cumsum(0))
        each.update(k_skm=first * np.arange(1, modes + 1), p1d_kms=fiducial)
        each["rescalings"]["p1d_kms"] = rescaled
    return result


def batches():
    for path in sorted(ARCHIVE.glob("*.npz")):
        with np.load(path) as batch:
            numbers = batch["bytes"].T.copy().view(np.int32).ravel()
            results = json.loads(batch["results"].tobytes())
            yield zip(results.items(), np.split(numbers, batch["ends"][:-1]), strict=True)


def save(folder):
    known = {name for batch in batches() for (name, _), _ in batch}
    paths = (
        path
        for path in sorted((folder / ledger.RUNS).glob("[0-9a-f]" * 16 + ".json"))
        if path.name not in known
    )
    results = {path.name: json.loads(path.read_bytes()) for path in paths}
    if results:
        numbers = [packed(result) for result in results.values()]
        with atomic.replacing(ARCHIVE / f"{len(list(ARCHIVE.glob('*.npz'))):03}.npz") as path:
            np.savez_compressed(
                path,
                results=np.frombuffer(json.dumps(results).encode(), np.uint8),
                ends=np.cumsum([len(each) for each in numbers]),
                bytes=np.concatenate(numbers).view(np.uint8).reshape(-1, 4).T.copy(),
            )
    for path in (folder / ledger.ROUNDS).glob("*/*.json"):
        atomic.write_text(
            ARCHIVE / path.relative_to(folder), json.dumps(json.loads(path.read_bytes()))
        )
    print(f"{len(results)} new runs, {len(known) + len(results)} in all")


def restore(folder):
    campaign = Campaign.read("dao-suite")
    with ledger.Ledger(folder).claimed(campaign, PRODUCTS):
        shutil.copytree(ARCHIVE / ledger.ROUNDS, folder / ledger.ROUNDS, dirs_exist_ok=True)
        ledger.Ledger(folder).save_state(campaign, 1)
        for batch in batches():
            for (name, result), numbers in batch:
                if not (path := folder / ledger.RUNS / name).exists():
                    atomic.write_json(path, unpacked(result, numbers))


if __name__ == "__main__":
    {"save": save, "restore": restore}[sys.argv[1]](Path(sys.argv[2]))
