#!/usr/bin/env python3
"""A small backend for a Backstep server: it opens rooms, admits friends by code, and keeps results.

README.md says how to run it, and what to replace before real players use it.
"""

import argparse
import base64
import contextlib
import hashlib
import hmac
import http.client
import json
import logging
import re
import secrets
import sqlite3
import sys
import threading
import urllib.error
import urllib.request
from dataclasses import dataclass
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]

CODE_ALPHABET = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789"  # Without 0, O, 1 and I, which people confuse.
CODE_LENGTH = 6
MAX_NAME_BYTES = 24
MAX_BODY_BYTES = 1 << 20
TIMEOUT_SECONDS = 10

log = logging.getLogger("backend")


class ApiError(Exception):
    """Ends a request with a status, and a message for the caller."""

    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Player:
    id: int
    name: str


def serialize_name(name: str) -> bytes:
    """The bytes that a game reads with `deserialize<InlineString<24>>(player.trusted)`."""
    text = name.encode()
    return bytes([len(text)]) + text


def parse_object(body: bytes) -> Json:
    try:
        value = json.loads(body.decode())
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise ApiError(HTTPStatus.BAD_REQUEST, "the body must be a JSON object")
    return value


class GameServer:
    """The HTTP interface of one backstep-server."""

    def __init__(self, url: str, secret: str) -> None:
        self._url = url.rstrip("/")
        self._secret = secret
        # A proxy that the environment names must not see the secret.
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def open_room(self, name: str, options: str | None) -> str:
        """Returns the id of the room's match, which will get exactly one result."""
        return str(self._post("/rooms", {"name": name, "options": options})["match"])

    def issue_token(self, room: str, match_id: str, player: Player) -> str:
        """Returns a connect token in base64. The player cannot change the name that is in it."""
        trusted = base64.b64encode(serialize_name(player.name)).decode()
        # With the match, a token that comes too late leads to the result, and opens no new room.
        request = {"room": room, "match": match_id, "player": str(player.id), "trusted": trusted}
        return str(self._post("/tokens", request)["token"])

    def has_signed(self, body: bytes, signature: str) -> bool:
        digest = hmac.new(self._secret.encode(), body, hashlib.sha256).hexdigest()
        # Unlike ==, this takes as long however much of a forgery is right.
        return hmac.compare_digest(f"sha256={digest}".encode(), signature.encode())

    def _post(self, path: str, body: Json) -> Json:
        headers = {"Authorization": f"Bearer {self._secret}", "Content-Type": "application/json"}
        request = urllib.request.Request(self._url + path, json.dumps(body).encode(), headers)
        try:
            with self._opener.open(request, timeout=TIMEOUT_SECONDS) as response:
                answer: Json = json.load(response)
                return answer
        except urllib.error.HTTPError as error:
            with error:
                reason = error.read(1024).decode(errors="replace").strip()
            log.error("the game server answered POST %s with %d: %s", path, error.code, reason)
            if error.code not in (HTTPStatus.CONFLICT, HTTPStatus.SERVICE_UNAVAILABLE):
                message = "the game server refused the request; the backend's log says why"
                raise ApiError(HTTPStatus.BAD_GATEWAY, message) from error
        except (OSError, ValueError, http.client.HTTPException) as error:
            log.error("no answer from the game server at %s: %s", self._url, error)
        raise ApiError(HTTPStatus.SERVICE_UNAVAILABLE, "the game server is unavailable; try again")


class Store:
    """Players, rooms and results, in SQLite. A change is on disk by the time its method returns."""

    def __init__(self, path: Path) -> None:
        self._lock = threading.Lock()
        self._database = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        self._database.executescript("""
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = FULL;
            CREATE TABLE IF NOT EXISTS players (
                id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, session_hash BLOB UNIQUE);
            CREATE TABLE IF NOT EXISTS rooms (code TEXT PRIMARY KEY, match_id TEXT NOT NULL);
            CREATE TABLE IF NOT EXISTS results (match_id TEXT PRIMARY KEY, body BLOB NOT NULL);
        """)

    def add_player(self, name: str, session: str) -> Player | None:
        """Returns None if the name is taken."""
        query = "INSERT OR IGNORE INTO players (name, session_hash) VALUES (?, ?) RETURNING id"
        row = self._run(query, name, self._hash(session))
        return Player(row[0], name) if row else None

    def player_of(self, session: str) -> Player | None:
        row = self._run("SELECT id, name FROM players WHERE session_hash = ?", self._hash(session))
        return Player(*row) if row else None

    def name_of(self, player_id: str) -> str | None:
        row = self._run("SELECT name FROM players WHERE id = ?", player_id)
        return row[0] if row else None

    def add_room(self, code: str, match_id: str) -> None:
        """A code can come up again once its room has closed. It then means the new room."""
        self._run("INSERT OR REPLACE INTO rooms VALUES (?, ?)", code, match_id)

    def match_of(self, code: str) -> str | None:
        row = self._run("SELECT match_id FROM rooms WHERE code = ?", code)
        return row[0] if row else None

    def add_result(self, match_id: str, body: bytes) -> bool:
        """Returns False, and changes nothing, if the match has its result already."""
        # Update ratings or grant rewards in one transaction with this, and only if it inserts.
        query = "INSERT OR IGNORE INTO results VALUES (?, ?) RETURNING match_id"
        return self._run(query, match_id, body) is not None

    def result_of(self, match_id: str) -> Json | None:
        row = self._run("SELECT body FROM results WHERE match_id = ?", match_id)
        return json.loads(row[0]) if row else None

    def _run(self, query: str, *values: str | bytes) -> tuple[Any, ...] | None:
        """Runs and commits one statement, and returns its first row."""
        with self._lock:
            rows: list[tuple[Any, ...]] = self._database.execute(query, values).fetchall()
        return rows[0] if rows else None

    @staticmethod
    def _hash(session: str) -> bytes:
        """Only this is stored, so that a copy of the database signs nobody in."""
        return hashlib.sha256(session.encode()).digest()


@dataclass(frozen=True)
class Backend:
    """What each request does, apart from HTTP."""

    server: GameServer
    store: Store
    match_options: str | None

    def register(self, name: object) -> Json:
        """Makes a guest account. Replace this and `authenticate` with your own sign-in."""
        if not (
            isinstance(name, str)
            and name.isprintable()
            and name == name.strip()
            and 1 <= len(name.encode()) <= MAX_NAME_BYTES
        ):
            message = f"name must be 1 to {MAX_NAME_BYTES} bytes of text, with no space around it"
            raise ApiError(HTTPStatus.BAD_REQUEST, message)
        session = secrets.token_urlsafe()
        player = self.store.add_player(name, session)
        if player is None:
            raise ApiError(HTTPStatus.CONFLICT, "that name is taken; choose another")
        return {"player": str(player.id), "session": session}

    def authenticate(self, authorization: str) -> Player:
        player = self.store.player_of(authorization.removeprefix("Bearer "))
        if player is None:
            message = "send 'Authorization: Bearer SESSION', with a session from POST /players"
            raise ApiError(HTTPStatus.UNAUTHORIZED, message)
        return player

    def open_room(self, host: Player) -> Json:
        code = "".join(secrets.choice(CODE_ALPHABET) for _ in range(CODE_LENGTH))
        self.store.add_room(code, self.server.open_room(code, self.match_options))
        return self.join_room(host, code)

    def join_room(self, player: Player, code: str) -> Json:
        code = code.upper()
        match_id = self.store.match_of(code)
        if match_id is None:
            raise ApiError(HTTPStatus.NOT_FOUND, "no room has that code")
        if self.store.result_of(match_id) is not None:
            raise ApiError(HTTPStatus.GONE, "that room's match has ended")
        token = self.server.issue_token(code, match_id, player)
        return {"code": code, "match": match_id, "token": token}

    def receive_result(self, body: bytes, signature: str) -> Json:
        """The server posts a result until it gets a 2xx, so this stores it before it answers."""
        if not self.server.has_signed(body, signature):
            raise ApiError(HTTPStatus.UNAUTHORIZED, "Backstep-Signature is missing or wrong")
        match_id = parse_object(body).get("match")
        if not isinstance(match_id, str):
            raise ApiError(HTTPStatus.BAD_REQUEST, "a result must name its match")
        return {"new": self.store.add_result(match_id, body)}

    def show_result(self, match_id: str) -> Json:
        result = self.store.result_of(match_id)
        if result is None:
            raise ApiError(HTTPStatus.NOT_FOUND, "no result has come for that match")
        for entry in result["players"]:
            entry["name"] = self.store.name_of(entry["player"])
        return result


class HttpServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, address: tuple[str, int], backend: Backend) -> None:
        super().__init__(address, Handler)
        self.backend = backend


class Handler(BaseHTTPRequestHandler):
    server: HttpServer
    timeout = TIMEOUT_SECONDS

    def route(self, body: bytes) -> Json:
        backend = self.server.backend
        authorization = self.headers.get("Authorization", "")
        match self.command, self.path.split("/")[1:]:
            case "POST", ["players"]:
                return backend.register(parse_object(body).get("name"))
            case "POST", ["rooms"]:
                return backend.open_room(backend.authenticate(authorization))
            case "POST", ["rooms", code, "join"]:
                return backend.join_room(backend.authenticate(authorization), code)
            case "POST", ["results"]:
                return backend.receive_result(body, self.headers.get("Backstep-Signature", ""))
            case "GET", ["results", match_id]:
                return backend.show_result(match_id)
        raise ApiError(HTTPStatus.NOT_FOUND, f"there is no {self.command} {self.path}")

    def read_body(self) -> bytes:
        length = self.headers.get("Content-Length", "0")
        if "Transfer-Encoding" in self.headers or not re.fullmatch("[0-9]{1,18}", length):
            raise ApiError(HTTPStatus.LENGTH_REQUIRED, "give the body's size in Content-Length")
        if int(length) > MAX_BODY_BYTES:
            message = f"a body can have at most {MAX_BODY_BYTES} bytes"
            raise ApiError(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, message)
        return self.rfile.read(int(length))

    def answer(self) -> None:
        try:
            status, reply = HTTPStatus.OK, self.route(self.read_body())
        except ApiError as error:
            status, reply = error.status, {"error": str(error)}
        except sqlite3.Error as error:
            log.error("the database failed: %s", error)
            status, reply = HTTPStatus.SERVICE_UNAVAILABLE, {"error": "the database failed"}
        body = json.dumps(reply).encode() + b"\n"
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = answer


def main() -> None:
    parser = argparse.ArgumentParser(description="An example backend for a Backstep server.")
    add = parser.add_argument
    add("--secret-file", type=Path, required=True, help="holds what `backstep secret` prints")
    add("--server", default="http://127.0.0.1:8080", help="the game server (%(default)s)")
    add("--options", help="each match's options, if not the server's")
    add("--database", type=Path, default="backend.sqlite3", help="an SQLite file (%(default)s)")
    add("--host", default="127.0.0.1", help="the address to listen on (%(default)s)")
    add("--port", type=int, default=8000, help="0 picks a free one (%(default)s)")
    flags = parser.parse_args()
    logging.basicConfig(format="%(levelname)s %(message)s")

    if not flags.server.startswith(("http://", "https://")):
        parser.error("--server must begin with http:// or https://")
    try:
        secret = flags.secret_file.read_text(errors="replace").strip()
    except OSError as error:
        sys.exit(f"cannot read {flags.secret_file}: {error.strerror}")
    if not re.fullmatch("[0-9a-f]{64}", secret):
        sys.exit(f"{flags.secret_file} must hold the 64 hex digits that `backstep secret` prints")
    try:
        backend = Backend(GameServer(flags.server, secret), Store(flags.database), flags.options)
    except sqlite3.Error as error:
        sys.exit(f"cannot use {flags.database}: {error}")
    try:
        server = HttpServer((flags.host, flags.port), backend)
    except (OSError, OverflowError) as error:
        sys.exit(f"cannot listen on {flags.host}:{flags.port}: {error}")

    print(f"listening on http://{flags.host}:{server.server_port}", flush=True)
    with server, contextlib.suppress(KeyboardInterrupt):
        server.serve_forever()


if __name__ == "__main__":
    main()
