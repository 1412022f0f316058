"""OpenAI's chat API, as far as a chat front end needs it."""

import json
import time
import uuid
from collections.abc import Iterator, Sequence
from typing import Any

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field
from starlette.responses import Response

from ...dialogue.messages import (
    ASSISTANT,
    MAX_SERVED_MESSAGES,
    Message,
    latest_that_fit,
    parse_conversation,
    parse_message,
)
from ...errors import InputError
from .batching import Batcher, unless_abandoned
from .budget import latest_within_budget
from .guards import AsciiJSON


class ChatRequest(BaseModel):
    """Other fields, such as `temperature`, are accepted and have no effect."""

    messages: list[dict[str, Any]] = Field(min_length=1)
    model: str | None = None
    stream: bool | None = False
    stream_options: dict[str, Any] | None = None
    user: str | None = None


def chat_routes(batcher: Batcher, name: str) -> APIRouter:
    routes, started = APIRouter(), int(time.time())

    @routes.get("/v1/models")
    async def models() -> dict[str, Any]:
        return {"object": "list", "data": [{"id": name, "object": "model", "created": started, "owned_by": "crskit"}]}

    @routes.post("/v1/chat/completions")
    async def chat_completions(request: ChatRequest, connection: Request) -> Response:
        """The reply as a completion. The whole result, with its ranking, is under `crskit`."""
        # A front end sends its whole history, with tool calls and cancelled replies, and cannot be told to trim it.
        rows = list(enumerate(request.messages))[-MAX_SERVED_MESSAGES:]
        spoken = [(n, raw) for n, raw in rows if raw.get("role") not in ("tool", "function") and not _is_silent(raw)]
        messages = parse_conversation(latest_within_budget(latest_that_fit(list(_readable(spoken)))))
        result = await unless_abandoned(batcher.recommend(messages, request.user), connection)
        head = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": int(time.time()), "model": name}
        reply = {"role": ASSISTANT, "content": result["response"]}
        # Words stand in for tokens.
        read = sum(len(message["content"].split()) for message in messages)
        written = len(str(result["response"]).split())
        usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
        if not request.stream:
            choices = [{"index": 0, "message": reply, "finish_reason": "stop"}]
            return AsciiJSON(head | {"object": "chat.completion", "choices": choices, "usage": usage, "crskit": result})
        chunks: list[dict[str, Any]] = [
            {"choices": [{"index": 0, "delta": reply, "finish_reason": None}]},
            {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}], "crskit": result},
        ]
        if (request.stream_options or {}).get("include_usage"):
            chunks.append({"choices": [], "usage": usage})
        events = [json.dumps(head | {"object": "chat.completion.chunk"} | chunk) for chunk in chunks]
        return Response("".join(f"data: {event}\n\n" for event in [*events, "[DONE]"]), media_type="text/event-stream")

    return routes


def _readable(spoken: Sequence[tuple[int, dict[str, Any]]]) -> Iterator[Message]:
    """An earlier message that was refused stays in the front end's history, and must not spoil the rest."""
    for number, raw in spoken:
        try:
            yield parse_message(raw, f"Message {number}")
        except InputError:
            if number == spoken[-1][0]:
                raise


def _is_silent(message: dict[str, Any]) -> bool:
    return message.get("role") == ASSISTANT and not message.get("content")
