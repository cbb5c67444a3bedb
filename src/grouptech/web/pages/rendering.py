"""Templates to responses."""

from functools import cache
from http import HTTPStatus
from typing import Any

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from grouptech import __version__
from grouptech.core.catalogue import COMMANDS, INSPECTED_AS
from grouptech.core.messages import LANGUAGE, _, listing, ngettext
from grouptech.report.role_titles import role_title
from grouptech.web import language
from grouptech.web.fields import route_of
from grouptech.web.pages import desk, wording
from grouptech.web.pages.retelling import retold

_YEAR = 365 * 24 * 3600


def fragment(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(language=LANGUAGE.get(), **values)


def page(request: Request, template: str, status: HTTPStatus = HTTPStatus.OK, **values: Any) -> HTMLResponse:
    response = HTMLResponse(fragment(template, **values), status)
    if "lang" in request.query_params:
        response.set_cookie(language.COOKIE, LANGUAGE.get(), max_age=_YEAR)
    if "desk" in values and not values["desk"].is_example:
        response.set_cookie(desk.COOKIE, values["desk"].project.key, max_age=_YEAR, httponly=True)
    return response


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("grouptech.web"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["translated"] = _
    templates.globals.update(
        pairs=lambda values, title=str: [(value, title(value)) for value in values],
        retold=retold,
        _=_,
        ngettext=ngettext,
        listing=listing,
        route_of=route_of,
        wording=wording,
        role_title=role_title,
        commands=COMMANDS,
        inspected=INSPECTED_AS.values(),
        version=__version__,
    )
    return templates
