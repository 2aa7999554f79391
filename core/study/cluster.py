"""Running work units on a Dask cluster."""

import pickle
import threading
import time
import uuid
from collections.abc import Callable, Collection, Iterator
from concurrent import futures
from concurrent.futures import Future
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import Any

from threadpoolctl import threadpool_limits

from churnsift.core.base.control import Control
from churnsift.core.base.errors import OptionError
from churnsift.core.base.pool import Pool, Value
from churnsift.core.base.wording import listed
from churnsift.core.selection import warmup
from churnsift.core.svm.compiled import CACHE

try:
    from distributed import Client, KilledWorker, WorkerPlugin, get_worker
    from distributed.client import ClosedClientError
    from distributed.comm import CommClosedError
except ImportError:
    raise OptionError(
        "A scheduler needs Dask. Install churnsift with its cluster extra, as in "
        "pip install '.[cluster]'."
    ) from None

CONNECT_SECONDS, COMPILE_SECONDS, SLOWEST_BYTES_A_SECOND = 10, 600, 1e6


class _Parcel(WorkerPlugin):
    """The units' common data. The scheduler hands it to every worker, also to one that joins."""

    def __init__(self, data: Any) -> None:
        self.content, self.data = pickle.dumps(data), None


def _prepare_worker() -> str:
    """Load the kernels on a worker, and return the name that identifies their source."""
    warmup.load_kernels()
    threadpool_limits(1, "blas")
    return CACHE.name


def _run_unit(call: bytes) -> Any:
    """Run a pickled call on a worker, with the shared data that it names."""
    unit, name, *arguments = pickle.loads(call)
    parcel: Any = get_worker().plugins[name]
    if parcel.data is None:
        _prepare_worker()
        parcel.data = pickle.loads(parcel.content)
    return unit(parcel.data, *arguments)


def _call_with_timeout(call: Callable[[], Value], seconds: float | None = None) -> Value:
    """Return `call()`, or raise TimeoutError after `seconds`, by default `CONNECT_SECONDS`.

    Dask itself waits for minutes, or for ever, for a silent machine.
    """
    answer: Future[Value] = Future()

    def ask() -> None:
        try:
            answer.set_result(call())
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=ask, daemon=True).start()
    return answer.result(seconds or CONNECT_SECONDS)


class ClusterPool(Pool):
    """A pool on a Dask cluster.

    A unit depends only on its arguments, so Dask can run a lost one again.
    """

    def __init__(self, client: Client, address: str) -> None:
        self._client, self._address = client, address
        self._shared: dict[int, tuple[str, Any]] = {}
        self._staffed = time.monotonic()  # when it was last seen to have a worker
        threads = self._prepare_workers()
        # Each thread has a second unit waiting, and larger clusters get longer ones, so that
        # neither the network nor this process holds them up.
        self.slots, self.slice_seconds = 2 * threads, max(0.5, threads / 100)
        self._executor = self._client.get_executor(pure=False, retries=1)

    def _threads(self) -> dict[str, int]:
        """The number of threads by worker. Raises if there has been no worker for a while."""
        threads: dict[str, int] = _call_with_timeout(self._client.nthreads)
        if threads:
            self._staffed = time.monotonic()
        elif time.monotonic() > self._staffed + CONNECT_SECONDS:
            raise OptionError(
                f"The scheduler at '{self._address}' has no workers. Start some with `dask worker`."
            )
        return threads

    def _ask_workers(self, call: Callable[[], Value], seconds: float | None = None) -> Value:
        """Make a call that goes to every worker, and make it again if one was lost meanwhile.

        The scheduler can go on trying to reach a worker that it has already struck off.
        """
        while True:
            workers = self._threads().keys()
            try:
                return _call_with_timeout(call, seconds)
            except TimeoutError:
                if workers <= self._threads().keys():
                    raise

    def _check_installed(self) -> None:
        def has_churnsift() -> bool:  # nested, so that it travels as code and not as our name
            from importlib.util import find_spec

            return find_spec("churnsift") is not None

        client = self._client
        found = {self._address: _call_with_timeout(partial(client.run_on_scheduler, has_churnsift))}
        found |= self._ask_workers(partial(client.run, has_churnsift, on_error="ignore"))
        if lacking := [address for address, has in found.items() if not has]:
            raise OptionError(
                f"churnsift is not installed at {listed(lacking)}. Install the same version for "
                "the scheduler and every worker."
            )

    def _prepare_workers(self) -> int:
        """Wait for workers, check their version, and return their total of threads."""
        while not (threads := self._threads()):
            time.sleep(0.1)
        self._check_installed()
        checks = [
            self._client.get_executor(workers=[w], allow_other_workers=True, pure=False).submit(
                _prepare_worker
            )
            for w in threads
        ]
        control = Control().within(COMPILE_SECONDS)
        while waiting := [check for check in checks if not check.done()]:
            if not self.wait(waiting, control):
                raise TimeoutError
        if any(check.exception() or check.result() != CACHE.name for check in checks):
            raise OptionError(
                "A worker has another churnsift, or cannot run it. Install the same version on all."
            )
        return sum(threads.values())

    def wait(self, running: Collection[Future[Value]], control: Control) -> set[Future[Value]]:
        while not (done := futures.wait(running, 0.25, futures.FIRST_COMPLETED).done):
            if control.is_cancelled:
                break
            self._threads()
        return done

    @property
    def local(self) -> Pool:
        return Pool()

    def share(self, data: Any) -> str:
        if id(data) not in self._shared:
            name = f"churnsift-{uuid.uuid4().hex}"
            self._shared[id(data)], parcel = (name, data), _Parcel(data)
            send = partial(self._client.register_plugin, parcel, name=name)
            seconds = CONNECT_SECONDS + len(parcel.content) * self.slots / SLOWEST_BYTES_A_SECOND
            with suppress(CommClosedError):  # that worker is lost, and the others have it
                self._ask_workers(send, seconds)
        return self._shared[id(data)][0]

    def submit(
        self, control: Control, unit: Callable[..., Value], *arguments: Any
    ) -> Future[Value]:
        # Pickled here, because Dask would rebuild named tuples and walk through every argument.
        future: Future[Value] = self._executor.submit(_run_unit, pickle.dumps((unit, *arguments)))
        return future

    def close(self) -> None:
        """Take the customer data off the cluster."""
        for name, _ in self._shared.values():
            with suppress(Exception):  # a machine that does not answer cannot be asked
                _call_with_timeout(partial(self._client.unregister_worker_plugin, name), 3)


@contextmanager
def connect(address: str) -> Iterator[Pool]:
    """A pool on the scheduler at `address`. A failure of the cluster raises OptionError."""
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise OptionError(
            f"No Dask scheduler answers at '{address}' ({error}). Start one with "
            "`dask scheduler`, or work on this machine.",
            "scheduler",
        ) from None
    try:
        with closing(ClusterPool(client, address)) as pool:
            yield pool
    except (OSError, KilledWorker, ClosedClientError, futures.CancelledError) as error:
        raise OptionError(
            f"The cluster at '{address}' stopped answering ({type(error).__name__}). Check its "
            "scheduler and workers, or work on this machine.",
            "scheduler",
        ) from None
    finally:
        with suppress(Exception):
            _call_with_timeout(client.close, 3)
