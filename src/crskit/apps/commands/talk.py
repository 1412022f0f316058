"""`crskit chat`, `serve`, `demo` and `mcp`."""

from pathlib import Path
from typing import Annotated

import typer

from ...errors import InputError
from .flags import AttachedCatalog, Device, Facts, FactsFolder, Model

Where = Annotated[str | None, typer.Option(help='Serve only the items that pass this filter: {"in_stock": true}.')]
Hide = Annotated[list[str] | None, typer.Option(help="A column to keep from clients. Repeat it for more.")]
Port = Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")]


def serve(
    model: Model = None,
    host: Annotated[str, typer.Option(help="Any address but loopback needs --api-key or --no-auth.")] = "127.0.0.1",
    port: Port = 8000,
    workers: Annotated[int, typer.Option(min=1, help="Processes, each with its own copy of the model.")] = 1,
    api_key: Annotated[str | None, typer.Option(envvar="CRSKIT_API_KEY", help="What clients must send.")] = None,
    no_auth: Annotated[bool, typer.Option("--no-auth", help="Let anyone who can reach --host call.")] = False,
    allow_origin: Annotated[
        list[str] | None, typer.Option(help="A site whose pages may call. Repeat it for more.")
    ] = None,
    where: Where = None,
    hide: Hide = None,
    catalog: AttachedCatalog = None,
    facts: Facts = False,
    facts_from: FactsFolder = None,
    device: Device = "auto",
    widget: Annotated[bool, typer.Option("--widget", help="Keep the widget open to all, beside --api-key.")] = False,
    log_misses: Annotated[
        Path | None, typer.Option(help="Append the requests that found nothing to this file.")
    ] = None,
) -> None:
    """Serve a recommender over HTTP, with an OpenAI-style chat API beside its own."""
    from ..launching import Source
    from ..server.guards import Access, is_loopback
    from ..server.running import serve_http

    if not (is_loopback(host) or api_key or no_auth):
        raise InputError(f"Others could reach {host}. Set --api-key or CRSKIT_API_KEY, or pass --no-auth.")
    origins = tuple(origin.rstrip("/") for origin in allow_origin or ())
    if bad := [origin for origin in origins if origin != "*" and origin.count("/") != 2]:
        raise InputError(f"--allow-origin takes a scheme and a host, such as https://shop.example, not {bad[0]!r}.")
    source = Source(model, catalog, facts_from or facts, device, where, hide or [], log_misses)
    serve_http(source, Access(api_key, origins, is_loopback(host), widget), host, port, workers)


def demo(
    model: Model = None,
    catalog: AttachedCatalog = None,
    facts: Facts = False,
    facts_from: FactsFolder = None,
    host: Annotated[str, typer.Option(help="Address to bind. The page has no login.")] = "127.0.0.1",
    port: Port = 7860,
    device: Device = "auto",
) -> None:
    """Serve a page to chat on."""
    serve(model, host, port, no_auth=True, catalog=catalog, facts=facts, facts_from=facts_from, device=device)


def mcp(
    model: Model = None,
    where: Where = None,
    hide: Hide = None,
    catalog: AttachedCatalog = None,
    facts: Facts = False,
    facts_from: FactsFolder = None,
    device: Device = "auto",
) -> None:
    """Offer the catalogue to a language model as MCP tools, over standard input and output."""
    from ..launching import Source
    from ..server.mcp_tools import run_over_stdio

    run_over_stdio(Source(model, catalog, facts_from or facts, device, where, hide or []).live)


def chat(
    message: Annotated[str | None, typer.Argument(help="Answer this one message, and exit.")] = None,
    model: Model = None,
    catalog: AttachedCatalog = None,
    facts: Facts = False,
    facts_from: FactsFolder = None,
    top_k: Annotated[int, typer.Option(min=1, help="Length of the ranked list.")] = 5,
    user_id: Annotated[str | None, typer.Option(help="A known user's id, for CEI's persona.")] = None,
    device: Device = "auto",
) -> None:
    """Talk to a recommender."""
    from ..opening import open_assistant
    from ..terminal import converse

    converse(open_assistant(model, catalog, device, facts_from or facts), message, top_k, user_id)
