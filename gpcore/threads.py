"""Keeping BLAS to one thread for small matrices, without changing it for the whole process."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from threadpoolctl import LibController, ThreadpoolController

THREADED_FROM = 1000  # the order of matrix at which threads pay in any work
SHARED_FROM = 300  # and at which a second one pays in a single product

_LIBRARIES = ThreadpoolController().select(user_api="blas").lib_controllers


class _OneThread(threading.local):
    """Holds BLAS at one thread, at less cost than ``threadpool_limits(1)``.

    threadpoolctl lets only the first Python thread that asks change OpenBLAS's setting, for as
    long as that thread lives. So each Python thread undoes its own change, never another's.
    """

    def __init__(self) -> None:
        self.depth = 0
        self.limited: list[tuple[LibController, int]] = []

    def __enter__(self) -> None:
        if self.depth == 0:
            for library in _LIBRARIES:
                if (count := library.get_num_threads()) != 1:
                    self.limited.append((library, count))
                    library.set_num_threads(1)
        self.depth += 1

    def __exit__(self, *exception: object) -> None:
        self.depth -= 1
        while self.depth == 0 and self.limited:
            library, count = self.limited.pop()
            library.set_num_threads(count)

    @contextmanager
    def with_a_second(self) -> Iterator[None]:
        """Two threads instead of one, for each library that had more than one to begin with."""
        with self:
            try:
                for library, _ in self.limited:
                    library.set_num_threads(2)
                yield
            finally:
                for library, _ in self.limited:
                    library.set_num_threads(1)


_ONE_THREAD = _OneThread()


def one_thread() -> AbstractContextManager[None]:
    """Limit BLAS to one thread inside a ``with`` block, which may be nested.

    On small matrices, waking the other threads costs more than the arithmetic.
    """
    return _ONE_THREAD


def threads_for(n: float) -> AbstractContextManager[None]:
    """One thread for work on a small n × n matrix, and BLAS's own setting for a large one."""
    return _ONE_THREAD if n < THREADED_FROM else nullcontext()


def threads_for_product(n: float) -> AbstractContextManager[None]:
    """As `threads_for`, but with a second thread for a middling product or triangular solve.

    On a busy machine, threads lose milliseconds whenever one waits for another. That happens once
    or twice in a product, but dozens of times in a factorisation.
    """
    return _ONE_THREAD.with_a_second() if SHARED_FROM <= n < THREADED_FROM else threads_for(n)
