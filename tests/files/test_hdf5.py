import subprocess
import sys

# A limit on the size of files stands in for a full disk.
PROGRAM = """
import resource, sys
from pathlib import Path
import numpy as np
from undula.errors import MachineError
from undula.files import hdf5

resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, -1))
try:
    with hdf5.writing(Path(sys.argv[1]), "checkpoint", 1) as file:
        for name in "abcdefgh":
            file.create_dataset(name, data=np.ones(2**15), chunks=2**15, fletcher32=True)
except (MachineError, OSError):
    print("refused")
"""


def test_a_full_disk_is_an_error_that_leaves_the_old_file(tmp_path):
    (path := tmp_path / "old.h5").write_text("old")
    assert subprocess.check_output([sys.executable, "-c", PROGRAM, path], text=True) == "refused\n"
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]
