"""The catalogue as MCP tools, for a language model that does the talking."""

import asyncio
import json
import logging
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import lru_cache
from importlib.metadata import version
from typing import Any

import anyio
import jsonschema
from mcp import MCPError, types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from ...assistant import Assistant
from ...catalog.catalog import Catalog
from ...catalog.text import plural
from ...dialogue.messages import MAX_MESSAGE_CHARACTERS, MAX_OFFERED, parse_conversation
from ...errors import CRSKitError, InputError
from .batching import Batcher, OverloadedError
from .live import LiveAssistant
from .scope import describe_catalog

_MAX_LISTED_VALUES, _EXAMPLE_VALUES = 60, 12
_TOP_K = 5
_IDS = {"type": "array", "items": {"type": "string"}, "maxItems": 1000}
_TEXT = {"type": "string", "maxLength": MAX_MESSAGE_CHARACTERS}
_NO_REQUEST = "What do you recommend?"

logger = logging.getLogger(__name__)


def _object(properties: dict[str, Any], **more: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "additionalProperties": False, **more}


def _filter(catalog: Catalog, name: str, kind: str, unit: str | None) -> dict[str, Any]:
    """The schema of one column's entry in `where`."""
    if kind == "yes/no":
        return {"type": "boolean"}
    if kind == "category":
        values = [value for value, _ in Counter(v for cell in catalog.facts[name] for v in cell).most_common()]
        choices = {"examples": values[:_EXAMPLE_VALUES]} if len(values) > _MAX_LISTED_VALUES else {"enum": values}
        some = {"type": "array", "items": {"type": "string", **choices}}
        return _object({"in": some, "nin": some}, description="Has any of `in`, and none of `nin`.")
    bound = {"type": "string", "format": "date"} if kind == "date" else {"type": "number"}
    description = {"description": f"In {unit}."} if unit else {}
    return _object(dict.fromkeys(("eq", "lt", "lte", "gt", "gte"), bound), **description)


@lru_cache(1)
def list_tools(assistant: Assistant) -> list[types.Tool]:
    catalog = assistant.catalog
    columns, nouns = describe_catalog(catalog)["columns"], plural(catalog.noun)
    filters = {
        n: _filter(catalog, n, c["type"], c["unit"]) for n, c in columns.items() if c["type"] not in ("link", "text")
    }
    recommend = {
        "request": _TEXT | {"description": "What the user is after, likes and dislikes, in English."},
        "where": _object(filters, description="Conditions that every result must meet."),
        "history": _IDS | {"description": f"Ids of {nouns} that the user liked."},
        "exclude": _IDS | {"description": "Ids not to show."},
        "top_k": {"type": "integer", "minimum": 1, "maximum": MAX_OFFERED, "default": _TOP_K},
    }
    only_reads = types.ToolAnnotations(read_only_hint=True, open_world_hint=False)
    return [
        types.Tool(
            name="recommend",
            description=f"The {nouns} that best fit a request, with their facts and the reasons. `unmet` lists what "
            "was asked for and could not be given: tell the user of it.",
            input_schema=_object(recommend),
            annotations=only_reads,
        ),
        types.Tool(
            name="look_up",
            description=f"All that the catalogue knows of one {catalog.noun}.",
            input_schema=_object({"item": _TEXT | {"description": "Its id or its title."}}, required=["item"]),
            annotations=only_reads,
        ),
    ]


def look_up(recommend: Assistant, name: str) -> dict[str, Any]:
    catalog = recommend.catalog
    links = recommend.shown.linker.link(name, lambda candidate: candidate.link.item is not None)
    # A title within the words is not the title that was asked for.
    whole = (link.item for link in links if not any(map(str.isalnum, name[: link.start] + name[link.end :])))
    exact = catalog.titles.index(name) if name in catalog.titles else None
    item = next((item for item in (catalog.index.get(name), exact, *whole) if item is not None), None)
    if item is None or catalog.ids[item] in catalog.removed:
        raise InputError(f"There is no {catalog.noun} with that id or title. The recommend tool can search for one.")
    return {"id": catalog.ids[item], "title": catalog.titles[item], "fields": catalog.fields(item)}


def create_server(loading: Future[Batcher]) -> Server[Any]:
    """It greets a client at once. Only the tools wait for the model."""

    async def loaded() -> Batcher:
        try:
            return await asyncio.shield(asyncio.wrap_future(loading))
        except CRSKitError as error:
            raise MCPError(types.INTERNAL_ERROR, f"The model did not load: {error}") from error

    async def run(name: str, arguments: dict[str, Any]) -> dict[str, Any]:
        batcher = await loaded()
        tools = {tool.name: tool for tool in list_tools(batcher.live.current)}
        if name not in tools:
            raise MCPError(types.INVALID_PARAMS, f"Unknown tool: {name:.40}")
        jsonschema.validate(arguments, tools[name].input_schema)
        if name == "look_up":
            return look_up(batcher.live.current, arguments["item"])
        messages = parse_conversation(arguments.pop("request", "").strip() or _NO_REQUEST)
        result = await batcher.recommend(messages, None, **{"top_k": _TOP_K} | arguments)
        return {"recommendations": result["recommendations"], "understood": result["state"], "unmet": result["unmet"]}

    async def on_list_tools(*_: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list_tools((await loaded()).live.current))

    async def on_call_tool(_: Any, call: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            found = await run(call.name, dict(call.arguments or {}))
        except jsonschema.ValidationError as error:
            problem = f"{error.json_path}: {error.message:.600}"
        except (InputError, OverloadedError) as error:
            problem = str(error)
        else:
            return types.CallToolResult(content=[types.TextContent(text=json.dumps(found))], structured_content=found)
        return types.CallToolResult(content=[types.TextContent(text=problem)], is_error=True)

    return Server("crskit", version=version("crskit"), on_list_tools=on_list_tools, on_call_tool=on_call_tool)


def run_over_stdio(load: Callable[[], LiveAssistant]) -> None:
    def start() -> Batcher:
        try:
            live = load()
        except CRSKitError as error:
            logger.error("Error: %s", error)
            raise
        watching.enter_context(live.watching())
        return Batcher(live)

    async def serve() -> None:
        async with stdio_server() as (requests, replies):
            server = create_server(loading)
            await server.run(requests, replies, server.create_initialization_options())

    with ExitStack() as watching, ThreadPoolExecutor(1) as pool:
        loading = pool.submit(start)
        anyio.run(serve)
        loading.result()
