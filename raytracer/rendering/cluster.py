"""Render on a Dask cluster. The scene travels with its files in memory, so workers need no shared disk."""

import contextlib
import logging
import re
import signal
import threading
import time
import uuid
import warnings
from collections import OrderedDict
from collections.abc import Callable, Generator, Iterator
from typing import Any, NamedTuple

import numpy as np

from rayjit.memory import layout
from raytracer.errors import InputError
from raytracer.rendering.caustic_plans import plan_picture
from raytracer.rendering.interrupts import POLL_SECONDS, deliver_interrupts, interruptibly, is_interrupt_pending
from raytracer.rendering.kernel import load_renderer
from raytracer.rendering.light_image import Splats
from raytracer.rendering.lighting import Lighting
from raytracer.rendering.outside import outside_kernels
from raytracer.rendering.preparation import prepare
from raytracer.rendering.sums import Pilot, Pixel
from raytracer.rendering.workers import Counts, Task, Threads, in_order
from raytracer.scene.loading import Scene
from raytracer.scene.settings import Render
from raytracer.threads import thread_count
from raytracer.version import __version__

CONNECT_SECONDS = 8
SILENT_SECONDS = 60.0
WORKERLESS_SECONDS = 120.0
_WORK_PER_TASK = 2**22  # about a second, which is all that a pause or a lost worker can cost
_SCENES_KEPT = 2

_BATCHES_PER_TASK = 8


class _Loaded(NamedTuple):
    """A task must hold all of it while it runs, since another scene may push this one out."""

    threads: Threads
    kept: object  # all that their jobs point at


_scenes: OrderedDict[str, _Loaded] = OrderedDict()
_lock = threading.Lock()


@contextlib.contextmanager
def connected(cluster: Any, threads: int | None = None) -> Iterator[Any]:
    """A `Client` for "local", a scheduler's address or a client; None for None. What it opens, it closes."""
    if not isinstance(cluster, str):
        yield cluster
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("cluster: needs Dask; install the extra with `pip install '.[cluster]'`") from None
    with contextlib.ExitStack() as stack:
        target: Any = cluster.strip()
        if is_local := target.lower() == "local":
            target = stack.enter_context(_local_cluster(thread_count(threads)))
        elif not re.fullmatch(r"(\w+://)?\S+:\d+/?", target):
            raise InputError(f"cluster: write `local`, or a scheduler's address as tcp://HOST:PORT, not {cluster!r}")
        try:
            client = stack.enter_context(Client(target, timeout=CONNECT_SECONDS, set_as_default=False))
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(f"cluster: cannot reach a Dask scheduler at {cluster} ({error})") from None
        if is_local:  # Ctrl-C reaches all of a terminal's processes; this one stops the others
            client.run(_ignore_ctrl_c)
        yield client


def _ignore_ctrl_c() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _local_cluster(threads: int) -> Any:
    from distributed import LocalCluster
    from distributed.deploy.utils import nprocesses_nthreads

    interruptibly(load_renderer)  # once here, rather than once in each worker
    processes, threads_each = nprocesses_nthreads(threads)
    return LocalCluster(
        n_workers=processes,
        threads_per_worker=threads_each,
        memory_limit=0,
        silence_logs=logging.CRITICAL,
        host="127.0.0.1",
        # Dask serves HTTP even without a dashboard, and would do so on every interface.
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    )


def _build() -> str:
    """What the two ends must share, for a worker's sums to mean anything here."""
    return f"{__version__} {layout(Pixel)} {layout(Pilot)}"


Contents = tuple[str, str, list[str], Scene, Render, int, np.ndarray | None]


def _load(parcel: Contents) -> _Loaded:
    """Runs on a worker."""
    key, build, kernels, scene, settings, strata, tame = parcel
    if build != _build():
        raise RuntimeError(f"it has raytracer {__version__}; install the same version on every machine")
    with _lock:
        if key not in _scenes:
            if kernels != outside_kernels(scene):
                raise RuntimeError("its copy of a plugin differs; install the same one on every machine")
            prepared = prepare(scene, thread_count())
            plan = plan_picture(prepared, settings, strata, thread_count(), tame)
            lighting = Lighting(prepared, settings, plan.camera_jobs, thread_count())
            _scenes[key] = _Loaded(Threads(plan.camera_jobs, 1, plan.light_jobs, lighting.guidance), (prepared, plan))
            while len(_scenes) > _SCENES_KEPT:
                _scenes.popitem(last=False)
        return _scenes[key]


def _advance(parcel: Contents, task: Task) -> tuple[np.ndarray, np.ndarray, Counts]:
    """On copies, so that Dask may repeat it."""
    own = Task(task.first, task.records.copy(), task.layers.copy(), task.goals.copy(), task.is_twin, task.round)
    loaded = _load(parcel)
    counts = loaded.threads.execute(own)
    return own.records, own.layers, counts


def _trace_light(parcel: Contents, batches: range) -> list[Splats]:
    loaded = _load(parcel)
    return list(loaded.threads.trace_light(batches))


class _Parcel:
    """Keeps Dask from looking inside a scene for tasks of its own."""

    def __init__(self, *contents: Any) -> None:
        self.contents = contents

    def open(self) -> Any:
        return self.contents


class ClusterWorkers:
    def __init__(self, client: Any, scene: Scene, settings: Render, strata: int, tame: np.ndarray | None) -> None:
        self.client = client
        # As a task's result, not scattered data, so that the scheduler can make it again if its worker dies.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            parcel = _Parcel(uuid.uuid4().hex, _build(), outside_kernels(scene), scene, settings, strata, tame)
            self.parcel = client.submit(_Parcel.open, parcel, pure=False)
        self.threads = self._threads()
        self.checked = self.staffed = time.monotonic()
        if not self.threads:
            logging.getLogger("raytracer").warning("Waiting for a worker to join the cluster.")

    def _threads(self) -> int:
        with contextlib.suppress(OSError):
            if self.client.status == "running":
                return sum(interruptibly(lambda: self.client.nthreads(callback_timeout=SILENT_SECONDS)).values())
        raise ConnectionError("cluster: the connection to the scheduler was lost")

    def task_count(self, work: float) -> int:
        return int(min(max(6 * self._threads(), 6, 2 * work / _WORK_PER_TASK), 50_000))

    def run(self, tasks: list[Task], should_pause: Callable[[], bool]) -> Counts:
        running: dict[Any, Task] = {}
        waiting = tasks[::-1]
        counts = Counts()
        self.threads = self._threads()
        try:
            while (waiting or running) and not is_interrupt_pending():
                while waiting and len(running) < 3 * max(self.threads, 1):
                    task = waiting.pop()
                    running[self.client.submit(_advance, self.parcel, task, pure=False)] = task
                time.sleep(POLL_SECONDS / 10)
                for future in [each for each in running if each.done()]:
                    counts += self._merge(future, running.pop(future))
                if self._count_threads() and should_pause():
                    waiting = []
        finally:
            running.clear()  # dropping a future cancels its task
        return counts

    def trace_light(self, batches: range) -> Generator[Splats, None, None]:
        def start(first: int) -> Any:
            return self.client.submit(_trace_light, self.parcel, batches[first : first + _BATCHES_PER_TASK], pure=False)

        for future in in_order(start, range(0, len(batches), _BATCHES_PER_TASK), 3 * max(self._threads(), 1)):
            while not future.done():
                time.sleep(POLL_SECONDS / 10)
                deliver_interrupts()
                self._count_threads()
            yield from self._result(future)

    def _count_threads(self) -> bool:
        """A few times a second; says whether it has."""
        if time.monotonic() - self.checked <= POLL_SECONDS:
            return False
        self.threads = self._threads()
        self.checked = time.monotonic()
        self.staffed = self.checked if self.threads else self.staffed
        if self.checked - self.staffed > WORKERLESS_SECONDS:
            raise ConnectionError(f"cluster: the scheduler has had no worker for {WORKERLESS_SECONDS:.0f} s")
        return True

    def _result(self, future: Any) -> Any:
        try:
            return interruptibly(future.result)
        except Exception as error:
            self._threads()  # a lost scheduler is the likelier cause, and has its own message
            raise ConnectionError(f"cluster: a worker failed: {error!r}") from error

    def _merge(self, future: Any, task: Task) -> Counts:
        records, layers, counts = self._result(future)
        task.records[:] = records
        task.layers[:] = layers
        return counts
