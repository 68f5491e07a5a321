"""The connection that every part of the client shares."""

import os
import ssl
from collections.abc import Mapping
from typing import Any, Self, TypeVar
from urllib.parse import quote

import httpx
from pydantic import BaseModel, ValidationError

from stilltrue import __version__
from stilltrue.errors import StilltrueError

Answer = TypeVar("Answer", bound=BaseModel)

DEFAULT_TIMEOUT = 60.0
_TRANSIENT_STATUSES = frozenset({429, 502, 503, 504})


def segment(value: str) -> str:
    """`value` as exactly one segment of a URL's path, whatever it holds."""
    return quote(value, safe="", errors="replace").replace(".", "%2E")


class Transport:
    def __init__(self, url: str, token: str | None = None, *, timeout: float = DEFAULT_TIMEOUT) -> None:
        """`token` defaults to `STILLTRUE_TOKEN`."""
        token = (os.environ.get("STILLTRUE_TOKEN", "") if token is None else token).strip()
        if not (token.isascii() and token.isprintable()):
            raise StilltrueError("invalid_token", "The token holds characters that no token has.", status=401)
        headers = {"User-Agent": f"stilltrue/{__version__}"} | ({"Authorization": f"Bearer {token}"} if token else {})
        self._timeout = timeout
        base_url = _server_url(url)
        # Loading the certificate authorities is slow. Plain HTTP gets a context that trusts none.
        verify = base_url.scheme == "https" or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self._http = httpx.Client(base_url=base_url, headers=headers, timeout=timeout, verify=verify)

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def call(self, answer: type[Answer], method: str, path: str, **options: Any) -> Answer:
        """`request`, with the answer as a model. A newer server may send more fields than this client knows."""
        content = self.request(method, path, **options).content
        try:
            return answer.model_validate_json(content, extra="ignore")
        except ValidationError as error:
            message = f"The answer from {self._http.base_url.netloc.decode()} is not that of a Stilltrue server."
            raise StilltrueError("unexpected_response", message, status=502) from error

    def request(
        self,
        method: str,
        path: str,
        *,
        body: BaseModel | Mapping[str, Any] | bytes | None = None,
        query: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        wait: float = 0,
    ) -> httpx.Response:
        """Raises StilltrueError with the server's code. `wait` is how long the server was asked to hold the call."""
        if isinstance(body, BaseModel):
            body = body.model_dump(mode="json", by_alias=True, exclude_unset=True)
        try:
            response = self._http.request(
                method,
                path,
                content=body if isinstance(body, bytes) else None,
                json=None if isinstance(body, bytes) else body,
                params={name: value for name, value in (query or {}).items() if value is not None},
                headers=headers,
                timeout=self._timeout + wait,
            )
        except httpx.RequestError as error:
            message = f"Cannot reach {self._http.base_url.netloc.decode()}: {error}"
            raise StilltrueError("server_unreachable", message, status=503, retryable=True) from error
        if not response.is_success:
            raise _refusal(response)
        return response


def _server_url(url: str) -> httpx.URL:
    refusal = StilltrueError("invalid_server", "The server's URL must look like https://host or http://host:port.")
    try:
        parsed = httpx.URL(url)
    except httpx.InvalidURL as error:
        raise refusal from error
    if parsed.scheme not in ("http", "https") or not parsed.host:
        raise refusal
    return parsed


def _refusal(response: httpx.Response) -> StilltrueError:
    status = response.status_code
    try:
        problem = response.json()
        code, message = problem["code"], problem["detail"]
    except (ValueError, KeyError, TypeError):  # a proxy's page, or not Stilltrue at all
        code, message = "unexpected_response", f"The server answered {status} {response.reason_phrase}."
    return StilltrueError(code, message, status=status, retryable=status in _TRANSIENT_STATUSES)
