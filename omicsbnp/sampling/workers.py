"""Many tasks over the same large data, on threads or on any executor."""

from __future__ import annotations

import os
import platform
import sys
import uuid
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

from joblib import cpu_count

from omicsbnp.errors import InputError

T = TypeVar("T")

_DELIVERIES_KEPT = 2
_delivered: OrderedDict[str, Any] = OrderedDict()  # in a worker process: data that it was sent, by key


class Workers:
    """Runs `function(data, *task)` for many tasks, and sends `data` to each worker once.

    Use it as a context manager. `executor` is None for this machine's cores, any
    `concurrent.futures.Executor`, or a Dask `Client` or its `get_executor()`.
    """

    def __init__(self, data: Any, executor: Executor | None = None) -> None:
        check_executor(executor)
        self._data = data
        self._key = uuid.uuid4().hex
        self._is_fresh = True
        self._own = executor is None
        self._executor = executor or ThreadPoolExecutor(cpu_count(), thread_name_prefix="omicsbnp")
        self._client = _dask_client(self._executor)
        if self._client is not None:
            # A task's result, unlike scattered data, is computed again if its workers are lost.
            self._data = self._client.submit(_Parcel(data), key=f"omicsbnp-data-{self._key}")

    @property
    def in_process(self) -> bool:
        """Whether tasks share this process's memory, and so cost next to nothing to submit."""
        return isinstance(self._executor, ThreadPoolExecutor)

    def map(self, function: Callable[..., T], tasks: Iterable[tuple[Any, ...]]) -> Iterator[T]:
        """Yield the tasks' results in order. `function` must be importable, and leave `data` unchanged."""
        listed = list(tasks)
        # Dask moves the data only to workers that lack them, but between calls it drops their copies as surplus.
        # So only the first call's tasks depend on the data, and each worker holds on to them itself.
        deliver, self._is_fresh = self._is_fresh and self._client is not None, False
        futures = [self._submit(function, task, deliver=deliver) for task in listed]
        try:
            for index in range(len(futures)):
                while isinstance(result := futures[index].result(), _NotDelivered):
                    self._deliver(function, listed, futures)
                yield result
        finally:
            for future in futures:
                if not future.done():
                    future.cancel()

    def _submit(
        self, function: Callable[..., T], task: tuple[Any, ...], *, deliver: bool, worker: str | None = None
    ) -> Future[Any]:
        if self.in_process:
            return self._executor.submit(function, self._data, *task)
        data = self._data if deliver else None
        if self._client is None:
            return self._executor.submit(_call_with_delivery, function, self._key, data, _process_name, *task)
        place = {"workers": [worker], "allow_other_workers": True} if worker else {}
        return self._client.submit(
            _call_with_delivery, function, self._key, data, _dask_address, *task, pure=False, **place
        )

    def _deliver(
        self, function: Callable[..., T], tasks: list[tuple[Any, ...]], futures: list[Future[Any]]
    ) -> None:
        """Submit again the tasks that found no data, and the data with one task for each worker that lacked them."""
        served = set()
        for index, future in enumerate(futures):
            if future.done() and isinstance(miss := future.result(), _NotDelivered):
                deliver = miss.worker not in served
                futures[index] = self._submit(function, tasks[index], deliver=deliver, worker=miss.worker)
                served.add(miss.worker)

    def __enter__(self) -> Workers:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._own:
            self._executor.shutdown(wait=False, cancel_futures=True)
        elif self._client is not None and self._client.status == "running":
            self._client.run(_forget, self._key, on_error="ignore")


def map_with_bar(
    function: Callable[..., T],
    data: Any,
    tasks: Sequence[tuple[Any, ...]],
    executor: Executor | None,
    title: str | None,
) -> list[T]:
    """Return what `Workers.map` yields for tasks that are whole fits, under a progress bar if it has a title."""
    from tqdm.auto import tqdm

    with Workers(data, executor) as workers:
        return list(tqdm(workers.map(function, tasks), title, len(tasks), unit="fit", disable=title is None))


def check_executor(executor: object) -> None:
    """Refuse what cannot run tasks."""
    if executor is not None and not hasattr(executor, "submit"):
        raise InputError(
            f"executor must be a concurrent.futures.Executor or a Dask Client, not {executor!r}."
        )


def _dask_client(executor: Any) -> Any:
    """Return the Dask client that the executor is or wraps, or None."""
    if "distributed" not in sys.modules:
        return None
    client = getattr(executor, "_client", executor)
    return client if isinstance(client, sys.modules["distributed"].Client) else None


class _Parcel:
    """A task that returns its data, which Dask does not search for further tasks."""

    def __init__(self, data: Any) -> None:
        self._data = data

    def __call__(self) -> Any:
        return self._data


@dataclass
class _NotDelivered:
    """Stands for the result of a task whose worker has not been sent the data."""

    worker: str


def _call_with_delivery(
    function: Callable[..., T], key: str, data: Any, name_worker: Callable[[], str], *task: Any
) -> T | _NotDelivered:
    if data is not None:
        _delivered[key] = data
        while len(_delivered) > _DELIVERIES_KEPT:
            _delivered.popitem(last=False)
    elif (data := _delivered.get(key)) is None:
        return _NotDelivered(name_worker())
    return function(data, *task)


def _forget(key: str) -> None:
    _delivered.pop(key, None)


def _process_name() -> str:
    return f"{platform.node()}:{os.getpid()}"


def _dask_address() -> str:
    from distributed import get_worker

    return str(get_worker().address)
