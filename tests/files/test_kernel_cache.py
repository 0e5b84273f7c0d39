import subprocess
import sys

import pytest

SCRIPT = """
from undula.kernels import kernel

@kernel
def twice(x):
    return 2 * x

print(twice(21), sum(twice.stats.cache_hits.values()))
"""


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", [lambda x: x[:99], lambda x: x[:99] + b"7" * 9 + x[108:]])
def test_a_damaged_kernel_is_compiled_again(tmp_path, empty_cache, suffix, damage):
    (tmp_path / "mine.py").write_text(SCRIPT)

    def run():
        command = [sys.executable, tmp_path / "mine.py"]
        return subprocess.run(command, capture_output=True, check=True).stdout.split()

    run()
    (path,) = empty_cache.rglob(f"*.{suffix}")
    path.write_bytes(damage(path.read_bytes()))
    assert [run(), run()] == [[b"42", b"0"], [b"42", b"1"]]
