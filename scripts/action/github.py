"""The few calls that the action makes to GitHub's REST API."""

import json
import urllib.error
import urllib.request
from dataclasses import dataclass
from itertools import count
from typing import Any, Iterator

PAGE_SIZE = 100
TIMEOUT_SECONDS = 30


@dataclass
class GitHub:
    api_url: str
    token: str

    def call(self, method: str, path: str, body: dict[str, str] | None = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        headers = {"Accept": "application/vnd.github+json", "Content-Type": "application/json"}
        request = urllib.request.Request(self.api_url + path, data, headers, method=method)
        request.add_unredirected_header("Authorization", f"Bearer {self.token}")
        with urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS) as response:
            return json.load(response)

    def comments(self, repository: str, number: int) -> Iterator[dict[str, Any]]:
        for page in count(1):
            comments = self.call("GET", f"/repos/{repository}/issues/{number}/comments?per_page={PAGE_SIZE}&page={page}")
            yield from comments
            if len(comments) < PAGE_SIZE:
                return

    def own_login(self) -> str | None:
        """None for the token of a workflow or an app, which may not ask."""
        try:
            return str(self.call("GET", "/user")["login"])
        except urllib.error.HTTPError as error:
            if error.code == 403:
                return None
            raise

    def keep_comment(self, repository: str, number: int, marker: str, text: str) -> None:
        """Anyone can start a comment with the marker, and could edit theirs afterwards. So the author counts too."""
        login = self.own_login()
        body = {"body": f"{marker}\n{text}"}
        for comment in self.comments(repository, number):
            author = comment["user"] or {}
            is_own = author.get("type") == "Bot" if login is None else author.get("login") == login
            if is_own and comment["body"].startswith(marker):
                self.call("PATCH", f"/repos/{repository}/issues/comments/{comment['id']}", body)
                return
        self.call("POST", f"/repos/{repository}/issues/{number}/comments", body)
