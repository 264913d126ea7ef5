"""Keeps other web sites, and other machines without the token, away from the camera."""

import hashlib
import hmac
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}
COOKIE_LIFE_S = 365 * 24 * 3600


def guard(token: str | None, host: str, port: int) -> Middleware:
    cookie = f"rtdetect_{port}"  # cookies are shared by all ports of a host
    own_names = {"localhost", "127.0.0.1", "::1", host}

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        origin = request.headers.get("Origin")
        if origin is not None and origin.partition("://")[2] != request.host:
            raise web.HTTPForbidden(text="Other web sites may not use this page.\n")
        if token is None:
            # A site can point its own name at 127.0.0.1, but cannot change the Host header.
            if _host_name(request.host) not in own_names:
                raise web.HTTPForbidden(text="Open this page as localhost, or give it a token.\n")
        elif _same(request.query.get("token", ""), token):
            if request.path == "/":  # keep the token out of the address bar
                onward = web.HTTPSeeOther("./")
                onward.set_cookie(
                    cookie, _digest(token), max_age=COOKIE_LIFE_S, httponly=True, samesite="Lax"
                )
                raise onward
        elif not (
            request.path == "/healthz"
            or _same(request.cookies.get(cookie, ""), _digest(token))
            or _same(request.headers.get("Authorization", ""), f"Bearer {token}")
        ):
            raise web.HTTPUnauthorized(text="Add ?token=... to the address.\n")
        return await handler(request)

    return check


async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)


def _host_name(header: str) -> str | None:
    try:
        return urlsplit(f"//{header}").hostname
    except ValueError:
        return None


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()


def _same(given: str, wanted: str) -> bool:
    return hmac.compare_digest(_digest(given), _digest(wanted))
