"""A request that is turned down for another reason than its data."""

from http import HTTPStatus

from fastapi import Request
from fastapi.responses import JSONResponse

from grouptech.core.errors import InputError
from grouptech.core.messages import _


class Refusal(InputError):
    def __init__(self, status: HTTPStatus, message: str, *, input: str | None = None) -> None:
        super().__init__(message, input=input)
        self.status = status


def status_of(error: InputError) -> HTTPStatus:
    return error.status if isinstance(error, Refusal) else HTTPStatus.BAD_REQUEST


def as_response(error: InputError) -> JSONResponse:
    challenge = {"WWW-Authenticate": "Bearer"} if status_of(error) == HTTPStatus.UNAUTHORIZED else None
    return JSONResponse(error.to_dict(), status_of(error), challenge)


def wants_page(request: Request) -> bool:
    return "text/html" in request.headers.get("accept", "") and not request.url.path.startswith("/api/")


def unexpected() -> Refusal:
    message = _("grouptech failed, through no fault of your data. The server's window has the details.")
    return Refusal(HTTPStatus.INTERNAL_SERVER_ERROR, message)
