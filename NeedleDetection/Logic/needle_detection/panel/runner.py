"""Runs long work off the event loop."""

import threading
from collections.abc import Callable, Generator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, TypeAlias

import qt

Progress: TypeAlias = Callable[[float], None]
Work: TypeAlias = Callable[[Progress], Any]
Task: TypeAlias = Generator[Work | None, Any, None]
"""Runs on the main thread, where it may touch the scene. Work that it yields runs on the worker thread, and
the yield returns its result or raises its error. Yielding None sleeps until `Runner.wake`."""

POLL_SECONDS = 0.005


class _CancelledError(Exception):
    pass


class Runner:
    """One task at a time. No thread or running timer outlives it."""

    def __init__(self, on_change: Callable[[], None], on_error: Callable[[Exception], None]) -> None:
        self._on_change, self._on_error = on_change, on_error
        self.fraction = 0.0
        self._task: Task | None = None
        self._future: Future[Any] | None = None
        self._pool: ThreadPoolExecutor | None = None
        self._cancelled = threading.Event()
        self._timer = qt.QTimer()
        self._timer.connect("timeout()", self._poll)

    @property
    def busy(self) -> bool:
        """Also while cancelled work runs on to its next progress report."""
        return self._pool is not None

    @property
    def sleeping(self) -> bool:
        return self.busy and not self._timer.active

    def start(self, task: Task) -> None:
        if self.busy:
            return
        self._task, self._pool, self.fraction = task, ThreadPoolExecutor(1, "NeedleDetection"), 0.0
        self._cancelled.clear()
        self._advance(None)

    def wake(self) -> None:
        if self.sleeping:
            self._timer.start(0)

    def cancel(self) -> None:
        """The task ends at once, so no result of it reaches the scene."""
        self._cancelled.set()
        task, self._task = self._task, None
        if task is not None:
            task.close()
        if self._future is None:
            self._finish()
            self._on_change()

    def close(self) -> None:
        """Cancels, and waits for the thread."""
        self.cancel()
        self._finish()

    def _poll(self) -> None:
        # Slicer's event loop never lets go of the GIL: the worker runs only while this slot waits.
        if (future := self._future) is not None and not wait([future], POLL_SECONDS).done:
            self._on_change()
            return
        self._future = None
        self._advance(future)
        self._on_change()

    def _advance(self, finished: Future[Any] | None) -> None:
        if self._task is None or self._pool is None:
            self._finish()
            return
        try:
            if finished is not None and (error := finished.exception()):
                work = self._task.throw(error)
            else:
                work = self._task.send(finished and finished.result())
        except StopIteration:
            self._finish()
        except Exception as error:
            self._finish()
            self._on_error(error)
        else:
            if work is None:
                self._timer.stop()
            else:
                self._future = self._pool.submit(work, self._report)
                self._timer.start(0)

    def _report(self, fraction: float) -> None:
        if self._cancelled.is_set():
            raise _CancelledError
        self.fraction = fraction

    def _finish(self) -> None:
        self._timer.stop()
        if self._pool is not None:
            self._pool.shutdown()
        self._task = self._future = self._pool = None
