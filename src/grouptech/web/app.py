"""The web application, put together."""

import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from grouptech.core.errors import InputError
from grouptech.core.messages import Language, _
from grouptech.web import api
from grouptech.web.access import Access, Guard
from grouptech.web.language import ChooseLanguage
from grouptech.web.openapi import describe_api
from grouptech.web.pages import projects, results, studies
from grouptech.web.pages.rendering import page
from grouptech.web.refusal import Refusal, as_response, status_of, unexpected, wants_page
from grouptech.web.workbench import Workbench


def create_app(bench: Workbench, access: Access, language: Language | None = None) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        yield
        bench.jobs.close()

    # FastAPI's own /docs would load scripts from the internet.
    app = FastAPI(docs_url=None, redoc_url=None, lifespan=lifespan)
    app.openapi = cache(describe_api)  # type: ignore[method-assign]
    app.state.workbench = bench
    # Windows takes these types from the registry, where they are often wrong.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    app.mount("/static", StaticFiles(packages=[("grouptech.web", "static")]))
    for router in (api.router, projects.router, results.router, studies.router):
        app.include_router(router)
    for kind in (InputError, HTTPException, ClientDisconnect, Exception):
        app.add_exception_handler(kind, _explain)
    app.add_middleware(Guard, access=access, ask_for_token=_ask_for_token)
    app.add_middleware(ChooseLanguage, default=language)
    return app


def _ask_for_token(request: Request) -> Response:
    response = page(request, "token.html", HTTPStatus.UNAUTHORIZED, wrong="token" in request.query_params)
    policy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'self'; frame-ancestors 'none'"
    response.headers.update({"Content-Security-Policy": policy, "WWW-Authenticate": "Bearer"})
    return response


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        missing = error.status_code == HTTPStatus.NOT_FOUND
        error = Refusal(
            HTTPStatus(error.status_code), _("There is no such page.") if missing else error.detail
        )
    elif not isinstance(error, InputError):
        error = unexpected()
    if wants_page(request):
        return page(request, "problem.html", status_of(error), message=str(error))
    return as_response(error)
