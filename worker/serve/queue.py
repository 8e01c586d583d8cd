"""Lets requests use the model one at a time, without each holding a thread while it waits."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

MAX_REQUESTS = 256  # Each may hold a body in memory.
MAX_WAIT_S = 10  # Or, while Redis is silent, each would wait out the timeouts of all before it.


class Queue:
    def __init__(self) -> None:
        self._requests, self._turn = 0, asyncio.Lock()

    @contextmanager
    def place(self) -> Iterator[None]:
        if self._requests >= MAX_REQUESTS:
            raise HTTPException(503, f"{MAX_REQUESTS} requests are under way; try again")
        self._requests += 1
        try:
            yield
        finally:
            self._requests -= 1

    async def run[T](self, work: Callable[[], T]) -> T:
        try:
            async with asyncio.timeout(MAX_WAIT_S):
                await self._turn.acquire()
        except TimeoutError:
            raise HTTPException(503, "the model is busy or out of reach; try again") from None
        try:
            return await run_in_threadpool(work)
        finally:
            self._turn.release()
