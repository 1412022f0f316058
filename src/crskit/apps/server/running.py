"""Listening on a port, in one process or several."""

import errno
import json
import logging
import os
import socket
from dataclasses import asdict
from pathlib import Path

import uvicorn
from fastapi import FastAPI

from ...bulk import usable_cores
from ...checkpoint.loading import BUNDLED_MODEL
from ...errors import InputError
from ..launching import Source
from ..reporting import show_log
from .api import create_app
from .guards import Access
from .misses import MissLog

# After that, a server that is told to stop drops what is unfinished, such as an upload that has stalled.
_SECONDS_TO_FINISH = 3
# How a worker process is told what to serve.
_SETTINGS = "CRSKIT_WORKER_SETTINGS"

logger = logging.getLogger(__name__)


def check_port(host: str, port: int) -> None:
    """Before the model loads, and in plain words."""
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(f"Port {port} is in use by another program. Choose another with --port.") from error
        raise InputError(f"Cannot listen on {host}, port {port}: {error.strerror}") from error


def run(app: FastAPI | str, host: str, port: int, workers: int = 1) -> None:
    """With several `workers`, `app` is the import path of a function that makes it."""
    logger.info("Serving at http://%s:%d. Press Ctrl-C to stop.", f"[{host}]" if ":" in host else host, port)
    uvicorn.run(
        app,
        host=host,
        port=port,
        workers=workers,
        factory=isinstance(app, str),
        log_level="warning",
        access_log=False,
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )


def _app(source: Source, access: Access) -> FastAPI:
    misses = MissLog(Path(source.misses).absolute()) if source.misses else None
    return create_app(source.live(), access, Path(source.model or BUNDLED_MODEL).resolve().name, misses)


def worker_app() -> FastAPI:
    source, access = json.loads(os.environ[_SETTINGS])
    show_log()
    return _app(Source(**source), Access(**access))


def serve_http(source: Source, access: Access, host: str, port: int, workers: int) -> None:
    check_port(host, port)
    if workers == 1:
        return run(_app(source, access), host, port)
    # A fault in the options would else show in every worker, again and again.
    _app(source, access)
    os.environ[_SETTINGS] = json.dumps([asdict(source), asdict(access)], default=str)
    os.environ["OMP_NUM_THREADS"] = str(max(1, usable_cores() // workers))
    run(f"{__name__}:{worker_app.__name__}", host, port, workers)
