"""A small OpenID provider on loopback, which lets in anybody under the name that they type."""

import base64
import json
import secrets
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import RSAKey

CLIENT, SECRET = "churnsift", "made-up"
BRIEF = 8  # seconds that the token of the user "brief" lasts
FORM = '<form method="post"><input name="user" placeholder="User"><button>Allow</button></form>'


class _Handler(BaseHTTPRequestHandler):
    def answer(self, status, body, **headers):
        is_page = isinstance(body, str)
        self.send_response(status)
        headers["Content-Type"] = "text/html" if is_page else "application/json"
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write((body if is_page else json.dumps(body)).encode())

    def do_GET(self):
        url = self.server.url
        pages = {
            "/.well-known/openid-configuration": {
                "issuer": url,
                "authorization_endpoint": f"{url}/authorize",
                "token_endpoint": f"{url}/token",
                "jwks_uri": f"{url}/keys",
            },
            "/keys": {"keys": [self.server.key.as_dict(private=False)]},
            "/authorize": FORM,
        }
        self.answer(200, pages.get(urlsplit(self.path).path, ""))

    def do_POST(self):
        server, query = self.server, dict(parse_qsl(urlsplit(self.path).query))
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        if self.path.startswith("/authorize"):
            server.codes[code := secrets.token_hex()] = {
                "sub": form["user"],
                "nonce": query["nonce"],
            }
            back = urlencode({"code": code, "state": query["state"]})
            return self.answer(303, "", Location=f"{query['redirect_uri']}?{back}")
        if (
            base64.b64decode(self.headers["Authorization"].split()[1]).decode()
            != f"{CLIENT}:{SECRET}"
        ):
            return self.answer(401, {"error": "invalid_client"})
        now, seconds = (
            int(time.time()),
            BRIEF if server.codes[form["code"]]["sub"] == "brief" else 600,
        )
        claims = server.codes.pop(form["code"]) | {"iss": server.url, "aud": CLIENT}
        header = {"alg": "RS256", "kid": server.key.kid}
        token = jwt.encode(header, claims | {"iat": now, "exp": now + seconds}, server.key)
        return self.answer(200, {"access_token": "x", "token_type": "Bearer", "id_token": token})

    def log_message(self, *_):
        pass


@contextmanager
def provider():
    """Yield its address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.url, server.codes = f"http://127.0.0.1:{server.server_port}", {}
        server.key = RSAKey.generate_key(2048, auto_kid=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.url
        server.shutdown()
