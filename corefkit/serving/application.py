"""The routes, and the limits that keep one request from harming another."""

import asyncio
import logging
import re
from collections.abc import Callable, MutableMapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.resources import files
from typing import Annotated, Any, Literal

from fastapi import FastAPI, HTTPException, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, ConfigDict, Field
from starlette.requests import ClientDisconnect

from corefkit import rewriting
from corefkit._version import __version__
from corefkit.document import Document
from corefkit.errors import NO_MEMORY, CorefkitError
from corefkit.formats.json import chunk_lines, jsonl, records
from corefkit.formats.views import viewer
from corefkit.serving.service import PredictionError, Service, Upload

_RECORD = {"type": "object", "examples": [{"text": "Ann Lee founded the firm. She sold it."}]}
_FILES = {"type": "object", "properties": {"file": {"type": "string", "format": "binary"}}}
_BODY = {
    "required": True,
    "content": {
        "application/json": {"schema": {"oneOf": [_RECORD, {"type": "array", "items": _RECORD}]}},
        "multipart/form-data": {"schema": _FILES},
    },
}
_SEND = 'Send files in UTF-8 under their usual endings, and name the text of a record "text".'
_FAULTS: dict[int | str, dict[str, Any]] = {
    413: {"description": "The body is too large"},
    422: {"description": "Bad input. `detail` has the cause and the fix"},
    503: {"description": "The queue is full"},
}


class Reading(BaseModel):
    model_config = ConfigDict(extra="forbid")

    language: str | None = Field(None, description="Of every document, in place of a guess")
    markup: Literal["markdown", "html"] | None = None


class Rewriting(Reading):
    min_probability: float | None = Field(None, ge=0, le=1)


class Chunking(Rewriting):
    size: int = Field(rewriting.CHUNK_SIZE, ge=1, description="The most characters in a chunk")


# From the predicted documents, and whether they were sent as one record, to the JSON that answers.
_Render = Callable[[list[Document], bool], str]


def application(service: Service, queue: int) -> FastAPI:
    """Make the application, which has at most `queue` requests in hand."""
    app = FastAPI(
        title="corefkit",
        version=__version__,
        docs_url=None,  # these two pages load their scripts from elsewhere
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    post = partial(app.post, openapi_extra={"requestBody": _BODY}, responses=_FAULTS)
    threads, places = ThreadPoolExecutor(queue), asyncio.Semaphore(queue)

    async def respond(request: Request, settings: Reading, render: _Render) -> Response:
        sent = await _received(request, service.max_bytes)  # first, so a slow sender holds no place
        if places.locked():
            detail = f"{queue} requests are in hand already.\nTry again shortly."
            raise HTTPException(503, detail, {"Retry-After": "1"})
        async with places:
            answer = threads.submit(_answer, service, sent, settings, render)
            return await asyncio.wrap_future(answer)

    @app.exception_handler(RequestValidationError)
    async def refuse(_: Request, error: RequestValidationError) -> Response:
        causes = "; ".join(f"{each['loc'][-1]}: {each['msg']}" for each in error.errors())
        detail = f"{causes}.\nMend that setting in the address."
        return Response(records.dumps({"detail": detail}), 422, media_type="application/json")

    @post("/predict")
    async def predict(request: Request, settings: Annotated[Reading, Query()]) -> Response:
        """Give the record of `jsonl` for each document."""
        return await respond(request, settings, _records)

    @post("/resolved")
    async def resolved(request: Request, settings: Annotated[Rewriting, Query()]) -> Response:
        """Give each document's `doc_key`, its `resolved` text, and the `edits` that make that."""
        return await respond(request, settings, partial(_resolved, settings))

    @post("/chunks")
    async def chunks(request: Request, settings: Annotated[Chunking, Query()]) -> Response:
        """List the chunks of all the documents."""
        return await respond(request, settings, partial(_chunks, settings))

    @app.post("/view", include_in_schema=False)
    async def view(request: Request, settings: Annotated[Reading, Query()]) -> Response:
        return await respond(request, settings, _view)

    @app.get("/health")
    async def health() -> dict[str, Any]:
        """Give each model's languages, and the limits."""
        languages = {name: model.languages for name, model in service.models.items()}
        return {"status": "ok", "models": languages, "max_bytes": service.max_bytes, "queue": queue}

    page = files(__package__).joinpath("page.html").read_text("utf-8")
    page = page.replace("/* viewer.css */", viewer.asset("viewer.css"))
    policy = {"Content-Security-Policy": f"{viewer.POLICY}; connect-src 'self'"}

    @app.get("/", include_in_schema=False)
    async def home() -> Response:
        return HTMLResponse(page, headers=policy)

    return app


async def _received(request: Request, max_bytes: int) -> bytes | list[Upload]:
    """Read the body, and stop as soon as it is too large. It may not have stated its length."""
    size = 0

    async def receive() -> MutableMapping[str, Any]:
        nonlocal size
        if int(request.headers.get("content-length", 0)) <= max_bytes:
            message = await request.receive()
            if (size := size + len(message.get("body", b""))) <= max_bytes:
                return message
        fix = "Send less at a time, or start the server with a larger --max-megabytes."
        raise HTTPException(413, f"the body has more than {max_bytes:,} bytes.\n{fix}")

    limited = Request(request.scope, receive)
    try:
        if not request.headers.get("content-type", "").lower().startswith("multipart/"):
            return await limited.body()
        async with limited.form() as form:
            parts = [part for _, part in form.multi_items()]
            found = [(p.filename or "", await p.read()) for p in parts if not isinstance(p, str)]
    except ClientDisconnect:
        raise HTTPException(400, "the body was cut short.") from None
    if not found or len(found) < len(parts):
        fix = "Send only files, as with curl -F file=@report.pdf, and put settings in the address."
        raise HTTPException(422, f"the form is empty, or has a field that is no file.\n{fix}")
    return found


def _answer(
    service: Service, sent: bytes | list[Upload], settings: Reading, render: _Render
) -> Response:
    try:
        documents, is_one = service.read(sent, settings.language, settings.markup)
        documents = service.predict(
            documents,
            insisted=bool(settings.language),
            is_rewritten=isinstance(settings, Rewriting),
        )
        return Response(render(documents, is_one), media_type="application/json")
    except CorefkitError as error:
        status, detail = 500 if isinstance(error, PredictionError) else 422, _without_flags(error)
    except MemoryError:
        status, detail = 500, NO_MEMORY
    except Exception as error:
        # Only its kind is logged, since its message may quote the text.
        logging.getLogger("uvicorn.error").error("A request failed: %s", type(error).__name__)
        status, detail = 500, repr(error)
    return Response(records.dumps({"detail": detail}), status, media_type="application/json")


def _without_flags(error: CorefkitError) -> str:
    """Word the fix for a client, who has the address's settings and no command line."""
    cause, newline, fix = str(error).rpartition("\n")
    fix = re.sub(r"--language (\w+) \(.*\)", r"?language=\1", fix)
    fix = re.sub(r"^(.*), or .* --\w.*", r"\1.", fix.replace("--min-prob", "min_prob"))
    return cause + newline + (_SEND if newline and re.search(r" --\w", fix) else fix)


def _records(documents: list[Document], is_one: bool) -> str:
    lines = ",".join(map(jsonl.dumps, documents))
    return lines if is_one else f"[{lines}]"


def _resolved(settings: Rewriting, documents: list[Document], is_one: bool) -> str:
    found = [
        {"doc_key": each.name, "resolved": rewriting.edited(each, edits), "edits": edits}
        for each in documents
        for edits in [rewriting.edits(each, settings.min_probability)]
    ]
    return records.dumps(found[0] if is_one else found)


def _chunks(settings: Chunking, documents: list[Document], _: bool) -> str:
    return f"[{','.join(chunk_lines.write(documents, settings.min_probability, settings.size))}]"


def _view(documents: list[Document], _: bool) -> str:
    """Give the page its viewer, and the resolved text or else why there is none."""
    found = {"page": "".join(viewer.write(documents))}
    try:
        found["resolved"] = "\n\n".join(map(rewriting.resolve, documents))
    except CorefkitError as error:
        found["note"] = str(error).splitlines()[0]
    return records.dumps(found)
