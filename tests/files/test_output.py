import json

import pytest

from undula import UndulaError
from undula.files import atomic, cache
from undula.files.memory import require_memory
from undula.files.output import output_folder, read_json


def claim(folder, cells=8, command="simulate", suite="abc"):
    return output_folder(
        folder,
        command=command,
        configuration={"grid": {"cells": cells}, "redshifts": (5.0, 4.2)},
        products=["result.json"],
        inputs={"suite": suite},
    )


@pytest.fixture
def finished(tmp_path):
    with claim(tmp_path) as folder:
        atomic.write_json(folder / "result.json", {"format_version": 1})
    return folder


def test_same_job_finds_its_results_and_its_versions(finished):
    with claim(finished) as folder:
        assert read_json(folder / "result.json", 1) == {"format_version": 1}
    assert "numpy" in json.loads((finished / "manifest.json").read_text())["versions"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"cells": 16}, "grid.cells was 8, now 16"),
        ({"command": "run"}, "from `undula simulate`"),
        ({"suite": "abd"}, "its suite has changed"),
    ],
)
def test_another_job_is_refused_with_the_difference(finished, change, message):
    with pytest.raises(UndulaError, match=message), claim(finished, **change):
        pass


def test_another_command_cannot_take_over_the_manifest(finished):
    job = {"command": "run", "configuration": {}, "products": ["summary.json"]}
    with pytest.raises(UndulaError, match="undula simulate"), output_folder(finished, **job):
        pass


def test_job_that_wrote_nothing_does_not_hold_the_folder(tmp_path):
    with claim(tmp_path):
        pass
    with claim(tmp_path, cells=16):
        assert '"cells": 16' in (tmp_path / "manifest.json").read_text()


def test_files_of_others_are_not_overwritten(tmp_path):
    (tmp_path / "result.json").write_text("mine")
    with pytest.raises(UndulaError, match="without a manifest"), claim(tmp_path):
        pass


def test_two_commands_cannot_share_a_folder(tmp_path):
    with claim(tmp_path), pytest.raises(UndulaError, match="another command"), claim(tmp_path):
        pass


@pytest.mark.parametrize("text", ["", "[1]", '{"format_version": 2}'])
def test_damaged_or_newer_manifest_is_an_error(finished, text):
    (finished / "manifest.json").write_text(text)
    with pytest.raises(UndulaError, match=r"manifest\.json"), claim(finished):
        pass


def test_failed_write_leaves_the_old_file_and_no_litter(tmp_path):
    path = tmp_path / "a.json"
    atomic.write_json(path, [1])
    with pytest.raises(KeyboardInterrupt), atomic.replacing(path) as temporary:
        temporary.write_text("[2")
        raise KeyboardInterrupt
    with pytest.raises(ValueError, match="JSON"):
        atomic.write_json(path, [float("nan")])
    assert json.loads(path.read_text()) == [1] and list(tmp_path.iterdir()) == [path]


def test_cache_entry_is_made_once_and_again_when_damaged(empty_cache):
    calls = []

    def entry():
        return cache.cached("a/b.txt", lambda path: calls.append(path.write_text("good")))

    assert entry() == entry() and len(calls) == 1
    entry().write_text("goo")
    assert entry().read_text() == "good" and len(calls) == 2


def test_unusable_cache_names_the_variable(empty_cache):
    empty_cache.write_text("a file")
    with pytest.raises(UndulaError, match="UNDULA_CACHE"):
        cache.folder("a")


def test_job_beyond_the_memory_is_refused():
    with pytest.raises(UndulaError, match=r"a huge box needs 1e\+06 GB"):
        require_memory(1e15, "a huge box")
