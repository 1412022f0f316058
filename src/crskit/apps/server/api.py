"""The HTTP application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import Body, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ConfigDict, Field
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import Response
from starlette.staticfiles import StaticFiles

from ...dialogue.messages import MAX_OFFERED, parse_conversation
from ...errors import InputError
from .batching import Batcher, OverloadedError, unless_abandoned
from .budget import TooLongError, within_budget
from .chat_completions import chat_routes
from .guards import Access, AsciiJSON, Guards, error_response
from .live import LiveAssistant
from .misses import MissLog
from .openers import examples_for
from .scope import describe_catalog

_PAGE = Path(__file__).parent / "page"
_MAX_TESTS = 50
_EXAMPLE: dict[str, Any] = {"messages": [{"role": "user", "content": "a comedy from the 90s"}], "top_k": 5}


class RecommendRequest(BaseModel):
    """One conversation, with the pipeline's keywords."""

    model_config = ConfigDict(extra="forbid", strict=True, json_schema_extra={"examples": [_EXAMPLE]})

    messages: list[dict[str, Any]] | str = Field(description="Append each result's `message`, and send them all.")
    top_k: int = Field(10, ge=1, le=MAX_OFFERED)
    exclude_mentioned: bool = True
    generate_response: bool = True
    wording: Literal["templates", "model"] = "templates"
    where: dict[str, Any] | None = Field(None, max_length=_MAX_TESTS, description="A filter that no message lifts.")
    candidates: list[str | int] | None = Field(None, description="The only ids allowed.")
    exclude: list[str | int] | None = Field(None, description="Ids never to be shown.")
    history: list[str | int] | None = Field(None, description="Ids liked before this conversation.")
    user_id: str | int | None = Field(None, description="CEI's persona.")


def create_app(live: LiveAssistant, access: Access, name: str = "crskit", misses: MissLog | None = None) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with live.watching():
            yield

    app = FastAPI(title="crskit", version=version("crskit"), lifespan=lifespan, redoc_url=None)
    batcher = Batcher(live, misses)

    @app.post("/v1/recommend")
    async def recommend(request: RecommendRequest, connection: Request) -> Response:
        """The pipeline's result: `action`, `response`, `message`, `recommendations`, `mentions`, `state`, `unmet`."""
        messages = within_budget(parse_conversation(request.messages))
        options = request.model_dump(exclude={"messages"}, exclude_defaults=True)
        return AsciiJSON(await unless_abandoned(batcher.recommend(messages, **options), connection))

    @app.get("/v1/catalog")
    async def catalog() -> dict[str, Any]:
        """The columns, with their types and units."""
        return describe_catalog(live.current.catalog)

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    app.include_router(chat_routes(batcher, name))
    if access.widget or not access.api_key:
        _add_the_page(app, batcher, access)

    for kind in (InputError, RequestValidationError, HTTPException, OverloadedError):
        app.add_exception_handler(kind, _refuse)
    app.add_middleware(Guards, access=access)
    if access.origins:
        app.add_middleware(CORSMiddleware, allow_origins=access.origins, allow_methods=["*"], allow_headers=["*"])
    return app


def _add_the_page(app: FastAPI, batcher: Batcher, access: Access) -> None:
    """Its own two calls take no keywords, so they give a visitor no more than the page shows."""
    files, examples = StaticFiles(directory=_PAGE), lru_cache(1)(examples_for)

    @app.get("/", include_in_schema=False)
    async def index(request: Request) -> Response:
        response = await files.get_response("index.html", request.scope)
        response.headers["Content-Security-Policy"] = " ".join(["frame-ancestors 'self'", *access.origins])
        return response

    @app.get("/widget.js", include_in_schema=False)
    async def widget(request: Request) -> Response:
        return await files.get_response("widget.js", request.scope)

    @app.get("/page/shop", include_in_schema=False)
    def shop() -> Response:
        assistant = batcher.live.current
        return AsciiJSON(describe_catalog(assistant.catalog) | {"examples": examples(assistant)})

    @app.post("/page/reply", include_in_schema=False)
    async def reply(messages: Annotated[list[dict[str, Any]], Body(embed=True)], connection: Request) -> Response:
        conversation = within_budget(parse_conversation(messages))
        return AsciiJSON(await unless_abandoned(batcher.recommend(conversation), connection))

    app.mount("/page", files)


async def _refuse(_: Request, error: Exception) -> Response:
    if isinstance(error, OverloadedError):
        return error_response(503, str(error), {"Retry-After": "1"})
    if isinstance(error, HTTPException):
        return error_response(error.status_code, error.detail, error.headers)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        place = str(first["loc"][1]) if first["type"] != "json_invalid" and first["loc"][1:] else "The JSON body"
        return error_response(422, f"{place:.60}: {first['msg']}.")
    return error_response(400, str(error), code="context_length_exceeded" if isinstance(error, TooLongError) else None)
