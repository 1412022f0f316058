"""Requests that arrive while the model is busy are answered together."""

import asyncio
import json
from collections import defaultdict
from collections.abc import Awaitable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from queue import Full, Queue
from typing import Any

from ...dialogue.messages import Message
from ...dialogue.result import Result
from ...errors import InputError
from .live import LiveAssistant
from .misses import MissLog

MAX_WAITING = 256
_MAX_BATCH = 32


class OverloadedError(Exception):
    pass


@dataclass
class _Job:
    messages: list[Message]
    user_id: str | None
    options: dict[str, Any]
    result: Future[Result] = field(default_factory=Future)


class Batcher:
    """One thread runs the model. A lone request waits for no others."""

    def __init__(self, live: LiveAssistant, misses: MissLog | None = None) -> None:
        self.live, self.misses = live, misses
        self._waiting: Queue[_Job] = Queue(MAX_WAITING)
        self._thread = ThreadPoolExecutor(1)

    async def recommend(self, messages: list[Message], user_id: str | None = None, **options: Any) -> Result:
        job = _Job(messages, user_id, options)
        try:
            self._waiting.put_nowait(job)
        except Full:
            raise OverloadedError("The server is busy. Try again in a moment.") from None
        self._thread.submit(self._take_a_batch)
        return await asyncio.wrap_future(job.result)

    def _take_a_batch(self) -> None:
        alike = defaultdict(list)
        for _ in range(min(self._waiting.qsize(), _MAX_BATCH)):
            if (job := self._waiting.get()).result.set_running_or_notify_cancel():
                alike[json.dumps(job.options, sort_keys=True)].append(job)
        for jobs in alike.values():
            self._run(jobs)

    def _run(self, jobs: list[_Job]) -> None:
        try:
            conversations, user_ids = [job.messages for job in jobs], [job.user_id for job in jobs]
            results = self.live.current(conversations, user_id=user_ids, **jobs[0].options)
        except Exception as error:
            if len(jobs) == 1:
                jobs[0].result.set_exception(error)
                return
            # One client's fault is not the others'.
            for job in jobs:
                self._run([job])
            return
        for job, result in zip(jobs, results, strict=True):
            if self.misses:
                self.misses.note(job.messages[-1]["content"], result)
            job.result.set_result(result)


async def unless_abandoned(answer: Awaitable[Result], request: Any) -> Result:
    """Work whose client has gone is cancelled, and so never leaves the queue."""

    async def gone() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass

    working, leaving = asyncio.ensure_future(answer), asyncio.ensure_future(gone())
    try:
        await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
        if not working.done():
            raise InputError("The client has gone.")
        return working.result()
    finally:
        working.cancel()
        leaving.cancel()
