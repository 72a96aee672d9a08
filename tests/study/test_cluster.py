"""A real scheduler and real workers, each a process on loopback."""

import json
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import distributed
import pytest

import preabridge as pb
from preabridge.study import cluster as cluster_module
from tests.study.studies import PATIENCE_SECONDS, assert_same_numbers, run, start, stored_cells, wait_until

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
LONG = {"mechanisms": "optimal-both", "algorithms": "regsvd", "repeats": 1}


class Cluster:
    def __init__(self, folder, stack):
        self.folder, self.stack = folder, stack
        described = folder / "scheduler.json"
        self.scheduler = self.dask("scheduler", "--port", "0", "--scheduler-file", described)
        wait_until(lambda: described.exists() and described.read_text().endswith("}"))
        self.address = json.loads(described.read_text())["address"]
        self.workers = [self.worker(), self.worker()]
        self.client = stack.enter_context(distributed.Client(self.address, set_as_default=False))
        self.client.wait_for_workers(2, timeout=PATIENCE_SECONDS)

    def dask(self, *arguments):
        command = [sys.executable, "-m", "dask", *map(str, arguments), *LOOPBACK]
        process = self.stack.enter_context(subprocess.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL))
        self.stack.callback(process.kill)
        return process

    def worker(self):
        return self.dask("worker", self.address, "--nthreads", 1, "--no-nanny", "--local-directory", self.folder)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with ExitStack() as stack:
        yield Cluster(tmp_path_factory.mktemp("cluster"), stack)


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    return pb.Study("demo", **LONG).run(tmp_path_factory.mktemp("local"), report=False)


def test_a_client_gives_the_local_numbers_and_is_left_clean(small, cluster, tmp_path):
    class Mine:
        def fit(self, train):
            self.mean = train["rating"].mean()

        def predict(self, users, items):
            return [self.mean] * len(users)

    algorithms = ["userbased", "pmf", Mine()]
    remote = run(small, tmp_path / "remote", {"scheduler": cluster.client}, algorithms=algorithms)
    assert_same_numbers(remote, run(small, tmp_path / "local", algorithms=algorithms))
    assert set(remote.table["status"]) == {"ok"}
    plugins = cluster.client.run(lambda dask_worker: list(dask_worker.plugins))
    assert not [name for names in plugins.values() for name in names if name.startswith("preabridge")]


def test_the_original_runs_on_workers(small, cluster, tmp_path, prea_home):
    remote = run(small, tmp_path / "remote", {"scheduler": cluster.address}, engine="prea")
    assert_same_numbers(remote, run(small, tmp_path / "local", engine="prea"))
    assert set(remote.table["status"]) == {"ok"}


def test_a_stopped_run_resumes(cluster, local, tmp_path):
    flags = ("--mechanism", "optimal-both", "--algorithm", "regsvd", "--repeats", 1)
    with start("run", "--data", "demo", *flags, "--scheduler", cluster.address, "--out", tmp_path) as process:
        wait_until(lambda: stored_cells(tmp_path) > 0)
        process.send_signal(signal.SIGINT)
        _, said = process.communicate()
    assert process.returncode == 130
    assert "Traceback" not in said
    assert pb.Results(tmp_path).missing_cells > 0
    assert_same_numbers(pb.Study("demo", **LONG).run(tmp_path, scheduler=cluster.address, report=False), local)


def test_ctrl_c_as_a_result_is_fetched_logs_no_error(small, cluster, tmp_path, monkeypatch, caplog):
    fetch = distributed.Future.result

    def interrupt_while_holding_the_loop():
        time.sleep(0.2)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        time.sleep(0.2)

    def interrupted_fetch(future):
        cluster.client.loop.add_callback(interrupt_while_holding_the_loop)
        return fetch(future)

    monkeypatch.setattr(distributed.Future, "result", interrupted_fetch)
    with pytest.raises(KeyboardInterrupt):
        run(small, tmp_path, {"scheduler": cluster.client})
    assert [record.getMessage() for record in caplog.records if record.exc_info] == []


def test_a_killed_worker_changes_no_number(cluster, local, tmp_path):
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(pb.Study("demo", **LONG).run, tmp_path, scheduler=cluster.address, report=False)
        wait_until(lambda: stored_cells(tmp_path) > 10)
        cluster.workers.pop().kill()
        assert stored_cells(tmp_path) < local.info["cells"]
        assert_same_numbers(running.result(PATIENCE_SECONDS), local)


def test_a_lost_scheduler_is_reported(tmp_path):
    with ExitStack() as stack, ThreadPoolExecutor(1) as pool:
        doomed = Cluster(tmp_path, stack)
        doomed.client.close()
        running = pool.submit(pb.Study("demo", **LONG).run, tmp_path / "out", scheduler=doomed.address, report=False)
        wait_until(lambda: stored_cells(tmp_path / "out") > 0)
        doomed.scheduler.kill()
        with pytest.raises(pb.EngineError, match="scheduler was lost"):
            running.result(PATIENCE_SECONDS)


def test_an_unreachable_scheduler_is_a_clear_error(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 1)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # held but not listening, so the port refuses
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        done = cli("run", "--data", "demo", "--scheduler", address, "--out", tmp_path / "out")
    assert done.status == 2
    assert f"No Dask scheduler answers at {address}" in done.err
    assert not (tmp_path / "out").exists()
