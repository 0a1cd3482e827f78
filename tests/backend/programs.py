"""The real server and bots as processes on loopback, and calls to them."""

import base64
import http.client
import json
import os
import random
import socket
import subprocess
import tempfile
import time
from pathlib import Path

GAME = "duel"
PATIENCE = 60  # Seconds. Only a failure waits this long.

# What a call raises if its server is down, or dies before it has answered.
NO_ANSWER = (OSError, http.client.HTTPException)


def built_programs():
    """The folder of `backstep` and `backstep-server`, which CTest names."""
    default = Path(__file__).parents[2] / "build/release/bin"
    return Path(os.environ.get("BACKSTEP_TEST_PROGRAMS", default))


def free_port():
    """A port for TCP and UDP, below those that the kernel could give away during a restart."""
    while True:
        port = random.SystemRandom().randrange(15_000, 32_000)
        with socket.socket() as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
            try:
                tcp.bind(("127.0.0.1", port))
                udp.bind(("127.0.0.1", port))
            except OSError:
                continue
        return port


def call(port, method, path, body=None, headers=None):
    """Returns the status and the JSON of the answer. A body that is not bytes is sent as JSON."""
    if body is not None and not isinstance(body, bytes):
        body = json.dumps(body).encode()
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)
    try:
        connection.request(method, path, body, headers or {})
        response = connection.getresponse()
        text = response.read()
    finally:
        connection.close()
    if not text:
        raise http.client.IncompleteRead(text)
    return response.status, json.loads(text)


def wait_until(condition, seconds=PATIENCE, interval=0.02):
    """Returns the condition's first true value, or None if it has had none in time."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            return None
        time.sleep(interval)
    return value


class Site:
    """A key, a data folder and two ports, at which one server after another can run."""

    def __init__(self, programs, folder):
        self.programs = programs
        self.folder = folder
        self.data = folder / "data"
        self.key = folder / "server.key"
        self.port = free_port()
        self.tool("keygen", "--out", self.key).check_returncode()
        self.secret = self.tool("secret", "--key-file", self.key).stdout.strip()

    def tool(self, *arguments):
        command = [self.programs / "backstep", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=2 * PATIENCE)

    def start_server(self, result_port, *flags, output):
        address = f"127.0.0.1:{self.port}"
        command = [self.programs / "backstep-server", "--game", GAME, "--key-file", self.key]
        command += ["--listen", address, "--http", address, "--data-dir", self.data]
        command += ["--result-url", f"http://127.0.0.1:{result_port}/results"]
        command += ["--log-format", "json", *map(str, flags)]
        return subprocess.Popen(command, stdout=output, stderr=subprocess.STDOUT, text=True)

    def call(self, method, path, body=None):
        return call(self.port, method, path, body, {"Authorization": f"Bearer {self.secret}"})

    def try_call(self, method, path, body=None):
        """As call(), but the status is None if there was no answer."""
        try:
            return self.call(method, path, body)
        except NO_ANSWER:
            return None, {}

    def run_bot(self, token, *flags):
        with tempfile.NamedTemporaryFile(dir=self.folder, suffix=".token") as file:
            file.write(base64.b64decode(token))
            file.flush()
            return self.tool("bot", "--game", GAME, "--token", file.name, *flags)

    def replay(self, match):
        return self.data / "replays" / f"{match}.replay"
