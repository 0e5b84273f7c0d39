import json
import subprocess
import sys

import pytest

from undula.cli import main


def test_help_imports_nothing_heavy():
    script = (
        "import sys; from undula.cli import main; main(['--help']);"
        "sys.exit(str({'numpy', 'pydantic', 'jax', 'numba'} & set(sys.modules)))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stderr.strip() == "set()" and "evaluate" in done.stdout


def test_importing_the_package_loads_no_other_library():
    script = (
        "import sys; before = set(sys.modules); import undula;"
        "print({x.split('.')[0] for x in sys.modules.keys() - before} - sys.stdlib_module_names)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "{'undula'}\n"


def test_printed_example_evaluates_to_json(public_data, tmp_path, capsys):
    public_data("boera2019")
    assert main(["examples", "dao"]) == 0
    (tmp_path / "mine.yaml").write_text(capsys.readouterr().out, encoding="utf-8")
    at = ["--at", "f=1", "k_peak=20", "--at", "A=1", "--at", "A_s=2.1e-9"]
    assert main(["evaluate", str(tmp_path / "mine.yaml"), *at]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["parameters"]["A_s"] == 2.1e-9
    assert [part["z"] for part in result["flux_power"]] == [5.0, 4.6, 4.2]


def test_data_list(public_data, capsys):
    public_data("boera2019")
    assert main(["data", "list", "boera2019"]) == 0
    assert [line.split("\t")[1] for line in capsys.readouterr().out.splitlines()] == ["here"] * 6


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("run dao", "--out"),
        ("run dao --out OUT --seed x", "--seed"),
        ("run dao --out OUT --set probes.boera2019.nois=true", "did you mean 'noise'"),
        ("run absent.yaml --out OUT", "neither a file nor an example"),
        ("run box --out OUT", "an analysis needs the key `probes`"),
        ("emulator train --out OUT --set folds=1", "folds"),
        ("emulator train absent.h5 --out OUT", "absent.h5"),
        ("examples doa", "did you mean 'dao'"),
        ("data download boera", "did you mean 'boera2019'"),
    ],
)
def test_mistake_is_one_line_and_writes_nothing(command, message, tmp_path, capsys):
    assert main([str(tmp_path / "out") if word == "OUT" else word for word in command.split()]) != 0
    output = capsys.readouterr()
    assert message in output.err and output.err.count("\n") == 1 and not output.out
    assert not (tmp_path / "out").exists()


def test_corrupt_data_stops_a_run(tmp_path, monkeypatch, capsys):
    (tmp_path / "boera2019").mkdir()
    (tmp_path / "boera2019/flux_power_z_5.0.dat").write_text("-2.2 1 1 1")
    monkeypatch.setenv("UNDULA_DATA", str(tmp_path))
    assert main(["run", "dao", "--out", str(tmp_path / "out")]) == 1
    assert "is corrupt" in capsys.readouterr().err
