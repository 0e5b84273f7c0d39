"""Real processes and real simulations, with something killed in the middle of one."""

import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from distributed import LocalCluster

from undula import UndulaError
from undula.simulation.settings import Settings
from undula.workflows.campaign import simulate, workers
from undula.workflows.campaign.dask_workers import job_queue
from undula.workflows.records import Records

RUNS = [Settings(cells=32, box_hmpc=2.5, sightlines=64, seed=seed) for seed in range(2)]
LOOPBACK = next(name for name, found in psutil.net_if_addrs().items() if "127.0.0.1" in str(found))
DRIVER = """
import sys
from pathlib import Path
from undula.simulation.settings import Settings
from undula.workflows.campaign import simulate, workers
from undula.workflows.records import Records
runs = [Settings.model_validate_json(text) for text in sys.argv[2:]]
with workers.started(workers.Cluster(workers=1), runs) as hired:
    simulate.complete(Records(Path(sys.argv[1])), [runs], hired)
"""


@pytest.fixture(scope="module")
def expected(public_data, tmp_path_factory):
    public_data("uvb")
    return [Records(tmp_path_factory.mktemp("runs")).result(run)["snapshots"] for run in RUNS]


def wait_for(condition):
    for _ in range(60_000):
        if found := condition():
            return found
        time.sleep(0.005)
    raise TimeoutError


def started(folder, run):
    return list(folder.glob(f".{run.key}.*.partial.json"))


def simulating(parent, folder, run):
    """The descendant of `parent` that holds the run's lock."""
    for child in parent.children(recursive=True):
        try:
            if any(file.path == str(folder / f".{run.key}.lock") for file in child.open_files()):
                return child
        except psutil.Error:
            continue


def complete(cluster, records):
    with workers.started(cluster, RUNS) as hired:
        simulate.complete(records, simulate.missing(records, [RUNS]), hired)


def assert_whole(records, expected, first):
    assert [json.loads(records.path(run).read_bytes())["snapshots"] for run in RUNS] == expected
    assert records.path(RUNS[0]).read_bytes() == first
    assert not started(records.folder, RUNS[1])


def kill_a_worker(cluster, folder, expected):
    records = Records(folder)
    with ThreadPoolExecutor() as background:
        driver = background.submit(complete, cluster, records)
        wait_for(lambda: driver.done() or simulating(psutil.Process(), folder, RUNS[1])).kill()
        first = records.path(RUNS[0]).read_bytes()
        assert not records.has(RUNS[1])
        driver.result()
    assert_whole(records, expected, first)


def test_a_killed_local_worker_is_replaced(expected, tmp_path):
    kill_a_worker(workers.Cluster(workers=1), tmp_path, expected)


def test_a_killed_dask_worker_is_replaced(expected, tmp_path):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as dask:
        cluster = workers.Cluster(kind="dask", address=dask.scheduler_address)
        kill_a_worker(cluster, tmp_path, expected)


def test_a_killed_driver_leaves_no_worker_and_loses_nothing(expected, tmp_path):
    settings, records = [run.model_dump_json() for run in RUNS], Records(tmp_path)
    driver = psutil.Popen(
        [sys.executable, "-c", DRIVER, tmp_path, *settings], stderr=subprocess.DEVNULL
    )
    worker = wait_for(lambda: simulating(driver, tmp_path, RUNS[1]))
    driver.kill()
    driver.wait()
    first = records.path(RUNS[0]).read_bytes()
    records.result(RUNS[1])
    assert_whole(records, expected, first)
    wait_for(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)


def test_a_run_that_always_kills_its_worker_fails_alone(simulator, in_process, tmp_path):
    def refuses(settings):
        if settings == RUNS[0]:
            raise SystemExit

    simulator.refuses, records = refuses, Records(tmp_path)
    simulate.complete(records, [RUNS], workers.Workers(in_process, 1, 1, (SystemExit,)))
    assert "worker died" in records.failure(RUNS[0]) and records.has(RUNS[1])


def test_a_queue_that_refuses_the_job_is_an_error(tmp_path, monkeypatch, empty_cache):
    (tmp_path / "qsub").write_text("#!/bin/sh\necho Unknown queue >&2\nexit 1\n")
    (tmp_path / "qsub").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UndulaError, match="qsub refuses the job: Unknown queue"):
        complete(workers.Cluster(kind="pbs", interface=LOOPBACK), Records(tmp_path))


@pytest.mark.parametrize(
    ("kind", "lines"),
    [
        ("slurm", ["#SBATCH -p short", "#SBATCH --cpus-per-task=8", "#SBATCH --mem=12G"]),
        ("pbs", ["#PBS -q short", "#PBS -l select=1:ncpus=8:mem=12gb", "#PBS -V"]),
    ],
)
def test_a_job_asks_for_one_simulations_cores_and_memory(kind, lines, empty_cache):
    options = {"queue": "short", "cores": 8, "setup": ["module load mpi"], "interface": LOOPBACK}
    with job_queue(workers.Cluster(kind=kind, **options), 1e10) as queue:
        script = queue.job_script()
    assert {*lines, "module load mpi"} <= set(script.splitlines())
    assert "--nthreads 1" in script and "tls://127.0.0.1" in script
