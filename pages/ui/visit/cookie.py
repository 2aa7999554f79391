"""A random name for each browser, so that its work is given back to it and to no other."""

import re
import secrets

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

NAME = "churnsift_browser"
SECONDS = 30 * 86_400
_VALID = re.compile(r"[0-9a-f]{64}")


def of_browser() -> str | None:
    """The random name in this browser's cookie, or None if it has no valid one."""
    value = st.context.cookies.get(NAME)
    return value if isinstance(value, str) and _VALID.fullmatch(value) else None


class NameBrowsers:
    """Middleware that sets the cookie with each page. Scripts cannot read it."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = HTTPConnection(scope) if scope["type"] == "http" else None
        if request is None or "text/html" not in request.headers.get("accept", ""):
            return await self.app(scope, receive, send)
        known = request.cookies.get(NAME, "")
        value = known if _VALID.fullmatch(known) else secrets.token_hex(32)
        secure = "https" in (scope["scheme"], request.headers.get("x-forwarded-proto"))
        cookie = f"{NAME}={value}; Max-Age={SECONDS}; Path=/; HttpOnly; SameSite=Lax"
        if secure:
            cookie += "; Secure"

        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.append("Set-Cookie", cookie)
                headers["Cache-Control"] = "private, no-cache"  # no proxy may hand it to another
            await send(message)

        return await self.app(scope, receive, send_with_cookie)
