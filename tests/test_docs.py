"""The manual's Python runs, its commands parse, and its links lead somewhere."""

import re
import shlex
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

import pytest

from undula import cli
from undula.cli.app import app

ROOT = Path(__file__).parents[1]
PAGES = {
    path: path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}


def found(pattern):
    return [
        pytest.param(path, match, id=f"{path.stem}-{i}")
        for path, text in PAGES.items()
        for i, match in enumerate(re.findall(pattern, text, re.MULTILINE))
    ]


@pytest.mark.parametrize(("page", "code"), found(r"^```python\n([\s\S]*?)^```"))
def test_python_runs(page, code, public_data, tmp_path, monkeypatch):
    public_data("uvb", "boera2019")
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(compile(code, page.name, "exec"), names)
    assert names.keys() > {"__builtins__"}


@pytest.mark.parametrize(("page", "command"), found(r"^(?:    )?undula ([a-z-]+ [^#\n]*)$"))
def test_commands_parse(page, command):
    for module in iter_modules(cli.__path__):
        import_module(f"undula.cli.{module.name}")
    if command.split()[0] in app:
        function, *_ = app.parse_args(shlex.split(command.split(" > ")[0]), exit_on_error=False)
        assert function.__module__.startswith("undula.cli")
    else:
        assert not re.search(r" --\w", command), "no such command"


def test_links_lead_to_a_file_and_a_heading():
    broken = []
    for page, text in PAGES.items():
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = (page.parent / name).resolve() if name else page
            headings = re.findall(r"^#+ (.*)", PAGES.get(target, ""), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", x).lower().replace(" ", "-") for x in headings]
            if not target.exists() or anchor not in ["", *anchors]:
                broken.append(f"{page.name}: {name}#{anchor}")
    assert not broken
