"""Who may talk to the server, and how much they may send."""

import ipaddress
import secrets
import socket
from collections.abc import Callable
from dataclasses import dataclass
from http import HTTPStatus
from urllib.parse import quote, unquote

from fastapi import Request, Response
from fastapi.responses import RedirectResponse
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from grouptech.core.errors import InputError
from grouptech.core.messages import _
from grouptech.tables.formats.limits import MAX_FILE_BYTES
from grouptech.web.refusal import Refusal, as_response, wants_page

MAX_REQUEST_BYTES = MAX_FILE_BYTES

_COOKIE = "grouptech-token"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


@dataclass(frozen=True)
class Access:
    """The address that the server listens on, and the token that every request must then carry."""

    host: str = "127.0.0.1"
    token: str | None = None

    def __post_init__(self) -> None:
        if not self.token and not _is_loopback(self.host):
            message = _(
                "Other computers can reach {host}, so it needs a token. Add --token {example}.",
                host=self.host,
                example=secrets.token_hex(16),
            )
            raise InputError(message, option="token")

    def answers_to(self, host_header: str) -> bool:
        """A foreign name that leads here is how a web site would read the answers (DNS rebinding)."""
        name = host_header.lower()
        name = (name.rpartition(":")[0] if name.rpartition(":")[2].isdigit() else name).strip("[]")
        if _is_loopback(name) or _is_loopback(self.host):
            return _is_loopback(name)
        own = socket.gethostname().lower().partition(".")[0]
        return _address(name) is not None or name == self.host.lower() or name.partition(".")[0] == own

    def accepts(self, token: str) -> bool:
        return not self.token or secrets.compare_digest(token.encode(), self.token.encode())


class Guard:
    """Middleware that applies `Access` and the size limit before any route sees a request."""

    def __init__(self, app: ASGIApp, access: Access, ask_for_token: Callable[[Request], Response]) -> None:
        self.app, self.access, self.ask_for_token = app, access, ask_for_token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        received = 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            _check_size(received)
            return message

        async def hardened(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        try:
            early = self._admit(request := Request(scope))
        except Refusal as refusal:
            asks = refusal.status == HTTPStatus.UNAUTHORIZED and wants_page(request)
            early = self.ask_for_token(request) if asks else as_response(refusal)
        return await (early or self.app)(scope, counted, hardened)

    def _admit(self, request: Request) -> Response | None:
        headers = request.headers
        host = headers.get("host", "")
        if not self.access.answers_to(host):
            raise Refusal(HTTPStatus.FORBIDDEN, _("This is not an address of this server."))
        if headers.get("origin", f"http://{host}") not in (f"http://{host}", f"https://{host}"):
            raise Refusal(HTTPStatus.FORBIDDEN, _("Requests from other web sites are refused."))
        scheme, _space, bearer = headers.get("authorization", "").partition(" ")
        linked = request.query_params.get("token") if request.method == "GET" else None
        kept = bearer if scheme.lower() == "bearer" else unquote(request.cookies.get(_COOKIE, ""))
        if not self.access.accepts(linked or kept):
            message = _("This server needs its token. Open the address that it printed when it started.")
            raise Refusal(HTTPStatus.UNAUTHORIZED, message)
        if headers.get("content-length", "").isdecimal():
            _check_size(int(headers["content-length"]))
        if not linked:
            return None
        # A cookie keeps the token out of the address bar and the history.
        onward = RedirectResponse(request.url.remove_query_params("token"), HTTPStatus.SEE_OTHER)
        onward.set_cookie(_COOKIE, quote(linked), httponly=True)
        return onward


def too_large() -> str:
    return _(
        "An upload may hold up to {limit:,} MB. Export fewer rows or columns.",
        limit=MAX_REQUEST_BYTES // 10**6,
    )


def _check_size(size: int) -> None:
    if size > MAX_REQUEST_BYTES:
        raise Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, too_large())


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    return name == "localhost" or bool((address := _address(name)) and address.is_loopback)
