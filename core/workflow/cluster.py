"""Running work units on a Dask cluster."""

import pickle
import uuid
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from threadpoolctl import threadpool_limits

from churnsift.core.base.errors import OptionError
from churnsift.core.base.pool import Pool, Value
from churnsift.core.selection import warmup
from churnsift.core.svm.compiled import CACHE

try:
    from distributed import Client, WorkerPlugin, get_worker
except ImportError:
    raise OptionError(
        "A scheduler needs Dask. Install churnsift with its cluster extra, as in "
        "pip install '.[cluster]'."
    ) from None

CONNECT_SECONDS = 10


class _Parcel(WorkerPlugin):
    """The units' common data. The scheduler hands it to every worker, also to one that joins."""

    def __init__(self, data: Any) -> None:
        self.content, self.data = pickle.dumps(data), None


def _prepare_worker() -> str:
    warmup.load_kernels()
    threadpool_limits(1, "blas")
    return CACHE.name


def _run_unit(call: bytes) -> Any:
    unit, name, *arguments = pickle.loads(call)
    parcel: Any = get_worker().plugins[name]
    if parcel.data is None:
        _prepare_worker()
        parcel.data = pickle.loads(parcel.content)
    return unit(parcel.data, *arguments)


class ClusterPool(Pool):
    """A unit depends on nothing but its arguments, so Dask can run a lost one again."""

    def __init__(self, address: str) -> None:
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise OptionError(
                f"No Dask scheduler answers at '{address}' ({error}). Start one with "
                "`dask scheduler`, or work on this machine.",
                "scheduler",
            ) from None
        self._shared: dict[int, tuple[str, Any]] = {}
        try:
            threads = self._prepare_workers(address)
        except BaseException:
            self.close()
            raise
        # Each thread has a second unit waiting, and larger clusters get longer ones, so that
        # neither the network nor this process holds them up.
        self.slots, self.slice_seconds = 2 * threads, max(0.5, threads / 100)
        self._executor = self._client.get_executor(pure=False, retries=1)

    def _prepare_workers(self, address: str) -> int:
        client = self._client
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            raise OptionError(
                f"The scheduler at '{address}' has no workers. Start some with `dask worker`."
            ) from None
        threads = client.nthreads()
        checks = [
            client.submit(_prepare_worker, workers=[w], allow_other_workers=True, pure=False)
            for w in threads
        ]
        if set(client.gather(checks)) != {CACHE.name}:
            raise OptionError("A worker has another churnsift. Install the same version on all.")
        return int(sum(threads.values()))

    @property
    def local(self) -> Pool:
        return Pool()

    def share(self, data: Any) -> str:
        if id(data) not in self._shared:
            name = f"churnsift-{uuid.uuid4().hex}"
            self._client.register_plugin(_Parcel(data), name=name)
            self._shared[id(data)] = name, data
        return self._shared[id(data)][0]

    def submit(self, unit: Callable[..., Value], *arguments: Any) -> Future[Value]:
        # Pickled here, because Dask would rebuild named tuples and walk through every argument.
        future: Future[Value] = self._executor.submit(_run_unit, pickle.dumps((unit, *arguments)))
        return future

    def close(self) -> None:
        """Take the customer data off the cluster."""
        for name, _ in self._shared.values():
            self._client.unregister_worker_plugin(name)
        self._client.close()
