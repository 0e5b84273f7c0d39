import pytest

from undula import UndulaError
from undula.files import configuration


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_read_alike_however_they_were_saved(tmp_path, encoding):
    path = tmp_path / "a.yaml"
    path.write_bytes("# Lyman-α\r\nA_s: 2e-9\r\nname: no\r\n".encode(encoding))
    assert configuration.read(path) == {"A_s": 2e-9, "name": "no"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a: 1\na: 2\n", "line 2.*duplicate key"),
        (b"a: [1\n", "not valid YAML"),
        (b"a: \xe9\n", "not valid YAML"),
        (b"a: 2026-13-45\n", "not valid YAML"),
        (b"", "key: value"),
        (b"- a\n", "key: value"),
    ],
)
def test_bad_file_is_one_line(tmp_path, content, message):
    (tmp_path / "a.yaml").write_bytes(content)
    with pytest.raises(UndulaError, match=message) as error:
        configuration.read(tmp_path / "a.yaml")
    assert "\n" not in str(error.value)


def test_overrides_reach_nested_keys_and_leave_the_original():
    original = {"a": {"b": 1, "c": 2}}
    changed = configuration.read(original, ["a.b=1e-3", "priors.T0_z4.2.uniform=[1, 2]"])
    assert changed == {"a": {"b": 0.001, "c": 2}, "priors": {"T0_z4.2": {"uniform": [1, 2]}}}
    assert original == {"a": {"b": 1, "c": 2}}


@pytest.mark.parametrize(("text", "message"), [("a", "name=value"), ("a.b=1", "a has no keys")])
def test_bad_override(text, message):
    with pytest.raises(UndulaError, match=message):
        configuration.read({"a": 1}, [text])


def test_example_is_found_beside_a_folder_of_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "dao").mkdir()
    assert configuration.read("dao")["feature"] == {"model": "dao"}
    with pytest.raises(UndulaError, match="neither a file nor an example"):
        configuration.read("doa")


def test_an_override_leaves_an_alias_alone(tmp_path):
    (tmp_path / "a.yaml").write_text("a: &shared {x: 1}\nb: *shared\n")
    assert configuration.read(tmp_path / "a.yaml", ["a.x=2"]) == {"a": {"x": 2}, "b": {"x": 1}}
