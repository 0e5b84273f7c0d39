"""Workers on many machines: a Dask scheduler of the user's, or jobs in Slurm or PBS."""

import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from math import ceil
from typing import Any

from dask_jobqueue import PBSCluster, SLURMCluster
from distributed import Client, KilledWorker

from undula.errors import UndulaError
from undula.files import cache
from undula.workflows.campaign.workers import Cluster, Workers

_HEADROOM = 1.2
_WALLTIME = "24:00:00"


@contextmanager
def connected(cluster: Cluster, needed_bytes: float) -> Iterator[Workers]:
    with ExitStack() as stack:
        try:
            if cluster.kind == "dask":
                client = stack.enter_context(Client(cluster.address, set_as_default=False))
            else:
                jobs = stack.enter_context(job_queue(cluster, needed_bytes))
                _try_submitting(jobs)
                # Unlike scaling once, this replaces a job that is cancelled or runs out of time.
                jobs.adapt(minimum=cluster.workers or 1, maximum=cluster.workers or 1)
                client = stack.enter_context(Client(jobs, set_as_default=False))
        except (OSError, RuntimeError, ValueError) as error:
            raise UndulaError(f"cannot start the {cluster.kind} cluster: {error}") from error
        count = cluster.workers or max(sum(client.nthreads().values()), 1)
        executor = client.get_executor(pure=False)
        stack.callback(executor.shutdown, wait=False)
        yield Workers(executor, count, cluster.cores or 1, (KilledWorker,))


def job_queue(cluster: Cluster, needed_bytes: float) -> Any:
    """Each job runs one simulation at a time, and talks to the driver over TLS."""
    cores, memory_gb = cluster.cores or 1, ceil(cluster.memory_gb or _HEADROOM * needed_bytes / 1e9)
    keys = str(cache.folder("cluster"))
    if shlex.quote(keys) != keys:
        raise UndulaError(f"a job script cannot name {keys}: set UNDULA_CACHE to a plainer path")
    shared = {
        **cluster.model_dump(include={"queue", "account", "interface"}),
        "cores": 1,
        "processes": 1,
        "memory": f"{memory_gb} GiB",
        "walltime": cluster.walltime or _WALLTIME,
        "job_name": "undula",
        "job_script_prologue": list(cluster.setup),
        "python": shlex.quote(sys.executable),
        "security": True,
        "shared_temp_directory": keys,
        "scheduler_options": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        # The queue enforces the memory, and Dask would pause a worker well short of it.
        "worker_extra_args": ["--no-dashboard", "--memory-limit", "0"],
    }
    if cluster.kind == "slurm":
        return SLURMCluster(job_cpu=cores, **shared)
    resources = f"select=1:ncpus={cores}:mem={memory_gb}gb"
    return PBSCluster(resource_spec=resources, job_extra_directives=["-V"], **shared)


def _try_submitting(jobs: Any) -> None:
    """Dask would only log a queue's refusal, and then wait for ever."""
    job, script = jobs.job_cls, f"#!/bin/sh\n{jobs.job_header}\ntrue\n"
    answer = subprocess.run([job.submit_command], input=script, capture_output=True, text=True)
    if answer.returncode or not (number := re.search(job.job_id_regexp, answer.stdout)):
        raise UndulaError(f"{job.submit_command} refuses the job: {answer.stderr.strip()}")
    subprocess.run([job.cancel_command, number["job_id"]], capture_output=True)
