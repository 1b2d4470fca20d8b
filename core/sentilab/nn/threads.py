"""One pool of threads for kernels that release the interpreter lock.

numba's own `parallel=True` fails when two threads enter it and kills a forked child, so kernels
are serial, and this pool runs them side by side.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

import torch
from threadpoolctl import ThreadpoolController

Job = TypeVar("Job")
Result = TypeVar("Result")


def cores() -> int:
    """How many threads to work on. A Space sees all its host's cores, but may use CPU_CORES."""
    return int(os.environ.get("CPU_CORES") or _torch_threads)


def parallel_map(work: Callable[[Job], Result], jobs: Iterable[Job]) -> list[Result]:
    """`map`, on every core. The caller works too, so a busy pool can never stall it."""
    waiting = list(enumerate(jobs))[::-1]
    results: dict[int, Result] = {}
    taking = threading.Lock()

    def drain() -> None:
        while True:
            with taking:
                if not waiting:
                    return
                index, job = waiting.pop()
            try:
                results[index] = work(job)
            except BaseException:  # Ctrl-C too: the other threads must not carry on
                with taking:
                    waiting.clear()
                raise

    workers = [_pool().submit(drain) for _ in range(min(cores(), len(waiting)) - 1)]
    drain()
    for worker in workers:
        if not worker.cancel():
            worker.result()
    return [results[index] for index in range(len(results))]


@contextmanager
def one_torch_thread() -> Iterator[None]:
    """Keep this thread's torch calls serial: torch's idle workers spin on the kernels' cores."""
    torch.get_num_threads()  # torch sets a thread's count on first use, which must come first
    with _openmp().limit(limits=1):
        yield


@cache
def _openmp() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(cores(), thread_name_prefix="sentilab-kernel")


def _after_fork() -> None:
    # A child inherits no threads: neither this pool's nor torch's, which it would wait on for ever.
    _pool.cache_clear()
    torch.set_num_threads(1)


_torch_threads = torch.get_num_threads()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
