"""Downloads go to a server on loopback, which stands in for GitHub and for a package index."""

import hashlib
import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from types import SimpleNamespace

import pytest

from undula import UndulaError
from undula.files import public_data, sources

CONTENT = b"1 2 3\n"
CHECKSUM = hashlib.sha256(CONTENT).hexdigest()
REGISTRY = {
    "raw/z=4.2.dat": sources.GitHubFile(CHECKSUM, "owner/repo@abc", "data/z=4.2.dat"),
    "packed/a.dat": sources.WheelFile(CHECKSUM, "toy-data==1.0", "toy/a.dat"),
    "packed/b.dat": sources.WheelFile(CHECKSUM, "toy-data==1.0", "toy/b.dat"),
    "absent/a.dat": sources.WheelFile(CHECKSUM, "toy-data==2.0", "toy/a.dat"),
}
WHEEL = "toy_data-1.0-py3-none-any.whl"


@pytest.fixture
def origin(tmp_path, monkeypatch, empty_cache):
    raw, index = tmp_path / "owner/repo/abc/data/z=4.2.dat", tmp_path / "simple/toy-data"
    raw.parent.mkdir(parents=True)
    raw.write_bytes(CONTENT)
    index.mkdir(parents=True)
    with zipfile.ZipFile(index / WHEEL, "w") as wheel:
        wheel.writestr("toy/a.dat", CONTENT)
        wheel.writestr("toy/b.dat", CONTENT)
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path))
    Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setattr(sources, "GITHUB_RAW", address)
    monkeypatch.setattr(sources, "registry", lambda: REGISTRY)
    monkeypatch.setenv("PIP_INDEX_URL", f"{address}/simple/")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("UNDULA_DATA", raising=False)
    yield SimpleNamespace(raw=raw, requests=requests)
    server.shutdown()
    server.server_close()


def test_concurrent_users_download_once(origin):
    with ThreadPoolExecutor(4) as pool:
        paths = list(pool.map(public_data.path, ["raw/z=4.2.dat"] * 4))
    assert [path.read_bytes() for path in paths] == [CONTENT] * 4
    assert len(origin.requests) == 1


def test_one_wheel_serves_all_its_files(origin):
    assert [path.read_bytes() for path in public_data.download("packed")] == [CONTENT] * 2
    assert sum(request.endswith(WHEEL) for request in origin.requests) == 1


def test_damaged_cache_is_fetched_again(origin):
    public_data.path("raw/z=4.2.dat").write_bytes(b"1 2")
    assert public_data.path("raw/z=4.2.dat").read_bytes() == CONTENT


def test_wrong_download_is_refused_and_not_kept(origin, empty_cache):
    origin.raw.write_bytes(b"1 2 4\n")
    with pytest.raises(UndulaError, match="wrong checksum"):
        public_data.path("raw/z=4.2.dat")
    assert not (empty_cache / "data/raw/z=4.2.dat").exists()


@pytest.mark.parametrize("name", ["raw/z=4.2.dat", "absent/a.dat"])
def test_missing_file_gives_its_address_and_the_variable(origin, name):
    origin.raw.unlink()
    with pytest.raises(UndulaError, match="UNDULA_DATA") as error:
        public_data.path(name)
    assert REGISTRY[name].address in str(error.value) and "\n" not in str(error.value)


def test_own_folder_comes_first_and_is_verified(origin, tmp_path, monkeypatch, empty_cache):
    own = tmp_path / "own/raw/z=4.2.dat"
    own.parent.mkdir(parents=True)
    own.write_bytes(CONTENT)
    monkeypatch.setenv("UNDULA_DATA", str(tmp_path / "own"))
    assert public_data.path("raw/z=4.2.dat") == own
    own.write_bytes(b"1 2 4\n")
    with pytest.raises(UndulaError, match="is corrupt"):
        public_data.path("raw/z=4.2.dat")
    assert not origin.requests and not empty_cache.exists()


def test_registry_pins_every_file():
    for source in sources.registry().values():
        assert len(bytes.fromhex(source.sha256)) == 32
        assert "==" in source.pin or len(bytes.fromhex(source.pin.partition("@")[2])) == 20
