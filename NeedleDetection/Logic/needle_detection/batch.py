"""One function over many cases, in parallel through joblib and on whichever backend is active."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from typing import Generic, TypeVar

import joblib
import SimpleITK as sitk

from .errors import InputError

Item = TypeVar("Item")
Value = TypeVar("Value")

ITEMS_PER_WORKER = 4
"""Starting a process costs about as much as this many detections."""
MAX_DEFAULT_WORKERS = 8
"""Each worker holds a volume and its features in memory."""
CRASHED = "The process working on this file died; the file may be damaged or too large for the memory."


@dataclass(frozen=True)
class Outcome(Generic[Item, Value]):
    """What became of one item: a value, or one line that says why there is none."""

    item: Item
    value: Value | None = None
    error: str | None = None


def run_batch(
    function: Callable[[Item], Value],
    items: Sequence[Item],
    *,
    jobs: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Iterator[Outcome[Item, Value]]:
    """Yields each item's outcome in the order given, as soon as it and those before it are done.

    `progress(done, total)` is called as items finish. After Ctrl+C the items that had finished are still
    yielded, and then the KeyboardInterrupt goes on.
    """
    waiting: dict[int, Outcome[Item, Value]] = {}
    next_index = 0
    try:
        for index, value, error in _as_completed(function, items, _worker_count(jobs, len(items))):
            waiting[index] = Outcome(items[index], value, error)
            if progress:
                progress(next_index + len(waiting), len(items))
            while next_index in waiting:
                yield waiting.pop(next_index)
                next_index += 1
    except KeyboardInterrupt:
        yield from (waiting[index] for index in sorted(waiting))
        raise


def _worker_count(jobs: int | None, item_count: int) -> int:
    if jobs is not None and jobs < 1:
        raise InputError(f"The number of jobs is {jobs}; give 1 or more.")
    backend, configured = joblib.parallel.get_active_backend()
    if backend.default_n_jobs != 1:  # A cluster, whose workers are running already.
        configured = configured or backend.default_n_jobs
    worthwhile = min(joblib.cpu_count(), MAX_DEFAULT_WORKERS, item_count // ITEMS_PER_WORKER)
    return jobs or configured or max(worthwhile, 1)


def _as_completed(
    function: Callable[[Item], Value], items: Sequence[Item], workers: int
) -> Iterator[tuple[int, Value | None, str | None]]:
    # A worker that dies takes the pool with it and names no item, so the oldest one is then tried alone.
    left, alone = dict(enumerate(items)), False
    while left:
        indices = [min(left)] if alone else list(left)
        parallel = joblib.Parallel(workers, return_as="generator_unordered", batch_size=1)
        try:
            for done in parallel(joblib.delayed(_attempt)(function, i, items[i]) for i in indices):
                del left[done[0]]
                yield done
            alone = False
        except BrokenProcessPool:
            if alone:
                del left[indices[0]]
                yield indices[0], None, CRASHED
            alone = not alone


def _attempt(
    function: Callable[[Item], Value], index: int, item: Item
) -> tuple[int, Value | None, str | None]:
    # joblib and Dask share the cores among workers through this variable, which ITK does not read.
    if (threads := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
        sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(int(threads))
    try:
        return index, function(item), None
    except InputError as error:
        return index, None, str(error)
    except Exception as error:
        return index, None, " ".join(f"{type(error).__name__}: {error}".split())
