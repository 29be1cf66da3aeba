"""Compiles as `concurrent.futures` futures."""

from __future__ import annotations

import atexit
import concurrent.futures
import contextlib
import itertools
import os
import threading
from collections.abc import Callable, Generator, Iterator
from typing import Any, TypeVar

from . import _core
from ._code import CodeObject
from ._errors import CancelledError

T = TypeVar("T")


class CompileFuture(concurrent.futures.Future[CodeObject]):
    """A compile that may still be running. `cancel` works until it is done, and so does `await`."""

    def result(self, timeout: float | None = None) -> CodeObject:
        """Waits, then returns the code or raises the compile's `Error`."""
        try:
            return super().result(timeout)
        except concurrent.futures.CancelledError:
            raise CancelledError("the compile was cancelled") from None

    def __await__(self) -> Generator[Any, None, CodeObject]:
        import asyncio  # slow to import, and already loaded if anything awaits

        return asyncio.wrap_future(self).__await__()


class _Dispatcher:
    """The one Python thread that completes futures. The library's threads only wake it."""

    def __init__(self) -> None:
        self._pending: dict[int, tuple[CompileFuture, _core.Future, _core.Compiler]] = {}
        self._started = False
        self._starting = threading.Lock()

    def watch(self, native: _core.Future, compiler: _core.Compiler) -> CompileFuture:
        with self._starting:
            if not self._started:
                threading.Thread(target=self._run, name="wavejit", daemon=True).start()
                self._started = True
        future, number = CompileFuture(), next(_numbers)
        # Holds the compiler too: letting go of it would wait for this compile.
        self._pending[number] = future, native, compiler
        future.add_done_callback(lambda _: self._finish(number))
        native.notify(number)
        return future

    def cancel_all(self) -> None:
        for future, _, _ in list(self._pending.values()):
            future.cancel()

    def _run(self) -> None:
        while True:
            for number in _core.wait_for_finished():
                self._finish(number)

    def _finish(self, number: int) -> None:
        entry = self._pending.pop(number, None)
        if entry is None:
            return
        future, native, _ = entry
        if not future.set_running_or_notify_cancel():
            native.cancel()
            return
        try:
            code = CodeObject(native.wait())
        except Exception as error:
            future.set_exception(error.with_traceback(None))
        else:
            future.set_result(code)


_numbers = itertools.count()
_dispatcher = _Dispatcher()
_inherited: list[_Dispatcher] = []


def _start_afresh() -> None:
    global _dispatcher  # noqa: PLW0603
    _inherited.append(_dispatcher)  # its compiles belong to the parent's threads
    _dispatcher = _Dispatcher()


os.register_at_fork(after_in_child=_start_afresh)
atexit.register(lambda: _dispatcher.cancel_all())  # noqa: PLW0108


def watch(native: _core.Future, compiler: _core.Compiler) -> CompileFuture:
    return _dispatcher.watch(native, compiler)


@contextlib.contextmanager
def abandoned_on_interrupt(compiler: _core.Compiler) -> Iterator[None]:
    """Work stops between two of LLVM's passes, and after Ctrl-C no one should wait for that."""
    try:
        yield
    except KeyboardInterrupt:
        compiler.abandon()
        raise


def interruptible(action: Callable[[], T], compiler: _core.Compiler) -> T:
    """Lets Ctrl-C end a call that compiles, at once, and stops its work."""
    if threading.current_thread() is not threading.main_thread():
        return action()
    outcome: concurrent.futures.Future[T] = concurrent.futures.Future()
    stop = _core.Stop()

    def run() -> None:
        try:
            with stop:
                outcome.set_result(action())
        except BaseException as error:
            outcome.set_exception(error)

    with abandoned_on_interrupt(compiler):
        try:
            try:
                threading.Thread(target=run, name="wavejit-load", daemon=True).start()
            except RuntimeError:  # at the limit of threads, or while the interpreter ends
                return action()
            return outcome.result()
        finally:
            stop.ask()
