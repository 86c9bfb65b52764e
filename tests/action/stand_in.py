"""GitHub's REST API on loopback, as far as the action uses it."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

TOKEN = "ghs_stand_in"
COMMENTS = "/repos/acme/infra/issues/7/comments"
ONE_COMMENT = "/repos/acme/infra/issues/comments/"
LONGEST_COMMENT = 65536


class StandIn(HTTPServer):
    def __init__(self, wheel: Path) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.wheel = wheel
        self.comments: list[dict[str, Any]] = []
        self.may_write = True
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def add_comment(self, body: str, author_type: str) -> None:
        self.comments.append({"id": len(self.comments), "body": body, "user": {"login": "someone", "type": author_type}})

    def answer(self, method: str, url: str, body: Any) -> tuple[int, Any]:
        parts = urlsplit(url)
        version = self.wheel.name.split("-")[1]
        if method == "GET" and parts.path == f"/repos/acme/ngplan/releases/tags/v{version}":
            names = ["SHA256SUMS", f"ngplan-{version}-py3-none-win_amd64.whl", self.wheel.name]
            return 200, {"assets": [{"name": name, "browser_download_url": f"{self.url}/download/{name}"} for name in names]}
        if method == "GET" and parts.path == COMMENTS:
            query = parse_qs(parts.query)
            size, page = int(query["per_page"][0]), int(query["page"][0])
            return 200, self.comments[(page - 1) * size : page * size]
        if parts.path == "/user" or (method != "GET" and not self.may_write):
            return 403, {"message": "Resource not accessible by integration"}
        if method != "GET" and len(body["body"]) > LONGEST_COMMENT:
            return 422, {"message": "Body is too long"}
        if method == "POST" and parts.path == COMMENTS:
            self.add_comment(body["body"], "Bot")
            return 201, self.comments[-1]
        if method == "PATCH" and parts.path.startswith(ONE_COMMENT):
            comment = self.comments[int(parts.path.removeprefix(ONE_COMMENT))]
            comment["body"] = body["body"]
            return 200, comment
        return 404, {"message": "Not Found"}


class Handler(BaseHTTPRequestHandler):
    server: StandIn

    def respond(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        if self.path == f"/download/{self.server.wheel.name}":
            status, content = 200, self.server.wheel.read_bytes()
        elif self.headers["Authorization"] != f"Bearer {TOKEN}":
            status, content = 401, b"{}"
        else:
            status, answer = self.server.answer(self.command, self.path, body)
            content = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PATCH = respond

    def log_message(self, *arguments: Any) -> None:
        pass
