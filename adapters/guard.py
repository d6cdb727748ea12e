"""Keeps other websites, and strangers on the network, out of the local servers."""

import hmac
import ipaddress
import re

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",  # The browser's cache is a disk too.
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def guard(token: str) -> Middleware:
    """With a token, every path must start with it. With none, the request must be addressed to this machine."""
    home = f"/{token}/" if token else "/"

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        host = request.headers.get("Host", "")
        if token and not hmac.compare_digest(request.raw_path[: len(home)].encode(errors="replace"), home.encode()):
            raise web.HTTPForbidden(text="Open the whole address that Deadpan printed. It changes at every start.")
        # A website can point its own name at 127.0.0.1, but its requests still carry that name.
        if not token and not is_loopback(re.sub(r":\d+$", "", host).strip("[]")):
            raise web.HTTPForbidden(text="This page answers only at localhost.")
        if _is_from_another_site(request, host, home):
            raise web.HTTPForbidden(text="Other websites may not use this page.")
        return await handler(request)

    return check


def _is_from_another_site(request: web.Request, host: str, home: str) -> bool:
    if "Origin" in request.headers:
        return request.headers["Origin"] not in (f"http://{host}", f"https://{host}")
    follows_a_link = request.path == home and request.headers.get("Sec-Fetch-Dest") == "document"
    return request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin") and not follows_a_link


async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
    for name, value in HEADERS.items():
        response.headers.setdefault(name, value)
