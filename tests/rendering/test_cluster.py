"""Real schedulers and workers, each a process of its own on loopback."""

import contextlib
import itertools
import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from cli.program import STARTER, wait_until
from rendering.signals import LENS, MIRROR, check_two_signals
from scene.specimen import write_specimen

import raytracer
from raytracer.cli import main
from raytracer.rendering import cluster, images
from raytracer.rendering.caustic_plans import plan_picture

distributed = pytest.importorskip("distributed")
psutil = pytest.importorskip("psutil")

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextlib.contextmanager
def running_cluster(folder):
    """Gives the address, and the scheduler's and the two workers' processes."""
    processes, notice = [], folder / "scheduler.json"

    def start(role, *words):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *LOOPBACK, *map(str, words)]
        processes.append(subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "--port", 0, "--scheduler-file", notice)
        for _ in range(2):
            start("worker", "--scheduler-file", notice, "--nthreads", 1, "--no-nanny", "--local-directory", folder)
        wait_until(lambda: notice.exists() and notice.read_text().endswith("}"), processes[0])
        address = json.loads(notice.read_text())["address"]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("cluster")) as (address, _):
        yield address


@contextlib.contextmanager
def killed_midway(process):
    merges, merge = itertools.count(1), cluster.ClusterWorkers._merge

    def merge_then_kill(*arguments):
        if next(merges) == 4:
            process.kill()
            process.wait()
        return merge(*arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cluster.ClusterWorkers, "_merge", merge_then_kill)
        yield
    assert process.returncode is not None


def test_workers_without_the_files_give_the_same_bits(address, tmp_path):
    scene = raytracer.load_scene(write_specimen(tmp_path), {"image.width": 32, "image.height": 24})
    for path in scene.files.paths.values():
        path.unlink()
    there, here = (raytracer.render(scene, samples=8, layers="lights", cluster=each) for each in (address, None))
    assert np.array_equal(there.radiance, here.radiance) and there.shadow_rays == here.shadow_rays > 0
    assert all(np.array_equal(there.layers[name], image) for name, image in here.layers.items())


def test_they_give_the_same_caustics(address):
    scene = raytracer.load_scene(Path(__file__).with_name("stored") / "lens.yaml")
    there, here = (raytracer.render(scene, noise="1%", samples=64, cluster=each) for each in (address, None))
    assert np.array_equal(there.radiance, here.radiance) and there.noise == here.noise


def test_two_signals_anywhere_leave_a_checkpoint_that_resumes_to_the_same_bits(address, checkpoint, monkeypatch):
    with distributed.Client(address, set_as_default=False) as client:
        check_two_signals(monkeypatch, raytracer.load_scene(LENS), checkpoint, range(4), samples=8, cluster=client)


def test_workers_use_the_tame_classes_that_they_are_sent(address, monkeypatch):
    scene = raytracer.load_scene(LENS, MIRROR)
    usual = raytracer.render(scene, samples=4).radiance
    monkeypatch.setattr(images, "plan_picture", lambda *given: plan_picture(*given[:4], np.zeros(0, np.int64)))
    untamed = raytracer.render(scene, samples=4).radiance
    assert not np.array_equal(untamed, usual)
    assert np.array_equal(raytracer.render(scene, samples=4, cluster=address).radiance, untamed)


def test_a_study_runs_on_a_client_which_stays_open(address, small_scene):
    options = {"vary": {"lights.key.scale": [0, 1]}, "samples": 4, "size": (24, 18)}
    with distributed.Client(address, set_as_default=False) as client:
        with distributed.get_task_stream(client) as stream:
            there = raytracer.study(small_scene, cluster=client, **options)
        assert client.status == "running" and len(stream.data) > 4
    for remote, local in zip(there.variants, raytracer.study(small_scene, **options).variants, strict=True):
        assert np.array_equal(remote.radiance, local.radiance)


def test_a_worker_of_another_version_is_refused(address, small_scene, monkeypatch):
    monkeypatch.setattr(cluster, "__version__", "0.0.0")
    with pytest.raises(ConnectionError, match="install the same version"):
        raytracer.render(small_scene, samples=2, cluster=address)


def test_losing_a_worker_changes_nothing_and_losing_the_scheduler_keeps_the_work(small_scene, checkpoint, tmp_path):
    expected = raytracer.render(small_scene, samples=256).radiance
    with running_cluster(tmp_path) as (address, (scheduler, worker, _)):
        with killed_midway(worker):
            assert np.array_equal(raytracer.render(small_scene, samples=256, cluster=address).radiance, expected)
        with killed_midway(scheduler), pytest.raises(ConnectionError, match="scheduler was lost"):
            raytracer.render(small_scene, samples=256, cluster=address, checkpoint=checkpoint)
    with np.load(checkpoint) as stored:
        assert stored["pilot_count"].any()
    assert np.array_equal(
        raytracer.render(small_scene, samples=256, checkpoint=checkpoint, resume=True).radiance, expected
    )


def test_a_local_cluster_listens_on_loopback_only(small_scene):
    with cluster.connected("local", threads=2) as client:
        family = [psutil.Process(), *map(psutil.Process, client.run(os.getpid).values())]
        for worker in family[1:]:
            worker.send_signal(signal.SIGINT)  # as a terminal would
        there = raytracer.render(small_scene, samples=8, cluster=client)
        assert set(client.run(os.getpid).values()) == {worker.pid for worker in family[1:]}
        listening = [each.laddr.ip for one in family for each in one.net_connections() if each.status == "LISTEN"]
    assert len(family) == 3 and len(listening) >= 3 and set(listening) == {"127.0.0.1"}
    assert np.array_equal(there.radiance, raytracer.render(small_scene, samples=8).radiance)


def test_an_unreachable_scheduler_gives_one_clear_line(tmp_path, capsys, monkeypatch):
    assert cluster.CONNECT_SECONDS <= 10
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 1)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # ours, and not listening
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        status = main(["render", str(STARTER), "-o", str(tmp_path / "a.png"), "--cluster", address])
    errors = capsys.readouterr().err
    assert status == 2 and f"cannot reach a Dask scheduler at {address}" in errors and errors.count("\n") == 1
