"""The example backend as a process, with a real server and real bots."""

import hashlib
import hmac
import json
import sqlite3
import subprocess
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from programs import PATIENCE, Site, built_programs, call, free_port, wait_until

EXAMPLE = Path(__file__).parents[2] / "examples/backend/backend.py"
MATCH = "00000000000000aa"
RESULT = json.dumps({"match": MATCH, "tick": 7, "players": []}).encode()


def stop(process):
    with process:
        process.kill()


class ExampleTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.site = Site(built_programs(), self.folder)
        self.port = free_port()
        self.secret_file = self.folder / "server.secret"
        self.secret_file.write_text(self.site.secret + "\n")
        self.database = self.folder / "backend.sqlite3"

    def command(self, *flags):
        command = [sys.executable, EXAMPLE, "--secret-file", self.secret_file]
        command += ["--database", self.database, "--port", str(self.port), "--options", "seconds=1"]
        return [*command, "--server", f"http://127.0.0.1:{self.site.port}", *flags]

    def start_backend(self):
        backend = subprocess.Popen(self.command(), stdout=subprocess.PIPE, text=True)
        self.addCleanup(stop, backend)
        self.assertEqual(backend.stdout.readline(), f"listening on http://127.0.0.1:{self.port}\n")
        return backend

    def start_server(self):
        log = self.enterContext((self.folder / "server.log").open("w"))
        self.addCleanup(stop, self.site.start_server(self.port, "--backend-rooms-only", output=log))
        self.assertTrue(wait_until(lambda: self.site.try_call("GET", "/rooms")[0] == 200))

    def expect(self, status, method, path, body=None, headers=None):
        actual, answer = call(self.port, method, path, body, headers)
        self.assertEqual(actual, status, answer)
        self.assertEqual("error" in answer, status != 200, answer)
        return answer

    def sign_in(self, name):
        session = self.expect(200, "POST", "/players", {"name": name})["session"]
        return {"Authorization": f"Bearer {session}"}

    def signed(self, body, secret=None):
        digest = hmac.new((secret or self.site.secret).encode(), body, hashlib.sha256).hexdigest()
        return {"Backstep-Signature": f"sha256={digest}"}

    def await_result(self, match):
        wait_until(lambda: call(self.port, "GET", f"/results/{match}")[0] == 200)
        return self.expect(200, "GET", f"/results/{match}")

    def test_friends_join_by_code_and_their_result_arrives(self):
        self.start_backend()
        self.start_server()
        ada, zoe = self.sign_in("Ada"), self.sign_in("Zoë")
        room = self.expect(200, "POST", "/rooms", headers=ada)
        self.assertRegex(room["code"], "^[A-Z2-9]{6}$")
        join = f"/rooms/{room['code'].lower()}/join"
        friend = self.expect(200, "POST", join, {"name": "Impostor"}, zoe)
        self.assertEqual(friend["match"], room["match"])
        self.expect(404, "GET", f"/results/{room['match']}")

        tokens = [room["token"], friend["token"]]
        with ThreadPoolExecutor() as pool:
            bots = list(pool.map(lambda token: self.site.run_bot(token, "--json"), tokens))
        result = self.await_result(room["match"])
        names = {entry["seat"]: entry.pop("name") for entry in result["players"]}
        self.assertEqual(result["reason"], "finished")
        self.assertEqual(result, self.site.call("GET", f"/results/{room['match']}")[1])
        for name, bot in zip(["Ada", "Zoë"], bots, strict=True):
            self.assertEqual(bot.returncode, 0, bot.stderr)
            row = json.loads(bot.stdout)
            self.assertEqual((names[row["seat"]], row["hash"]), (name, result["hash"]))
        # The replay holds what the game was given: each name as an InlineString.
        replay = self.site.replay(room["match"]).read_bytes()
        self.assertIn(b"\x03Ada", replay)
        self.assertIn(b"\x04Zo\xc3\xab", replay)
        self.expect(410, "POST", join, headers=zoe)

        # A player who comes back later is told the result, and has no state to show for it.
        self.assertTrue(wait_until(lambda: not self.site.call("GET", "/rooms")[1]["rooms"]))
        late = self.site.run_bot(room["token"])
        self.assertEqual(late.returncode, 0, late.stderr)
        row = dict(zip(*map(str.split, late.stdout.splitlines()[-2:]), strict=True))
        self.assertEqual((row["tick"], row["end"]), ("-", "finished"))
        self.assertEqual((int(row["end_tick"]), row["digest"]), (result["tick"], result["digest"]))
        late = self.site.run_bot(room["token"], "--ticks", 5)
        self.assertEqual(late.returncode, 1)
        self.assertIn("while the bot was away, so it missed tick 5", late.stderr)

    def test_a_result_arrives_though_the_backend_was_down(self):
        backend = self.start_backend()
        self.start_server()
        room = self.expect(200, "POST", "/rooms", headers=self.sign_in("Ada"))
        stop(backend)
        self.assertEqual(self.site.call("DELETE", f"/rooms/{room['code']}")[0], 200)
        log = self.folder / "server.log"
        self.assertTrue(wait_until(lambda: "result_post_failed" in log.read_text()))
        self.start_backend()
        self.assertEqual(self.await_result(room["match"])["reason"], "stopped")

    def test_a_result_is_stored_once_and_outlives_a_kill(self):
        backend = self.start_backend()
        self.assertTrue(self.expect(200, "POST", "/results", RESULT, self.signed(RESULT))["new"])
        stop(backend)
        self.start_backend()
        for body in (RESULT, RESULT.replace(b"7", b"8")):
            self.assertFalse(self.expect(200, "POST", "/results", body, self.signed(body))["new"])
        self.assertEqual(self.await_result(MATCH)["tick"], 7)

    def test_a_result_that_cannot_be_stored_is_not_acknowledged(self):
        self.start_backend()
        with closing(sqlite3.connect(self.database)) as database:
            database.execute("DROP TABLE results")
        self.expect(503, "POST", "/results", RESULT, self.signed(RESULT))

    def test_a_result_needs_the_servers_signature(self):
        self.start_backend()
        for headers in (
            {},
            {"Backstep-Signature": "sha256="},
            {"Backstep-Signature": "sha256=é"},
            self.signed(RESULT + b" "),
            self.signed(RESULT, secret="0" * 64),
        ):
            self.expect(401, "POST", "/results", RESULT, headers)
        self.expect(404, "GET", f"/results/{MATCH}")

    def test_bad_requests_are_refused(self):
        self.start_backend()
        ada = self.sign_in("Ada")
        self.expect(409, "POST", "/players", {"name": "Ada"})
        for name in (None, 7, "", " Ada", "a\nb", "\ud800", "é" * 13):
            self.expect(400, "POST", "/players", {"name": name})
        for body in (b"", b"[]", b"\xff", b"[" * 100_000):
            self.expect(400, "POST", "/players", body)
        self.expect(400, "POST", "/results", b"{}", self.signed(b"{}"))
        self.expect(411, "POST", "/players", headers={"Content-Length": "-1"})
        self.expect(413, "POST", "/players", headers={"Content-Length": str(2**20 + 1)})
        self.expect(401, "POST", "/rooms")
        self.expect(401, "POST", "/rooms/AAAAAA/join", headers={"Authorization": "Bearer wrong"})
        self.expect(404, "POST", "/rooms/AAAAAA/join", headers=ada)
        self.expect(404, "GET", "/rooms")

    def test_an_absent_server_and_a_wrong_secret_are_told_apart(self):
        self.secret_file.write_text("0" * 64)
        self.start_backend()
        ada = self.sign_in("Ada")
        self.expect(503, "POST", "/rooms", headers=ada)
        self.start_server()
        self.expect(502, "POST", "/rooms", headers=ada)

    def test_a_wrong_flag_is_explained(self):
        self.start_backend()
        for flags, words in (
            (["--secret-file", self.folder / "absent"], "cannot read"),
            (["--secret-file", self.database], "64 hex digits"),
            (["--database", self.folder], "cannot use"),
            (["--server", "127.0.0.1"], "must begin with http"),
            ([], "cannot listen"),
        ):
            done = subprocess.run(
                self.command(*flags), capture_output=True, text=True, timeout=PATIENCE
            )
            self.assertNotEqual(done.returncode, 0)
            self.assertIn(words, done.stderr.splitlines()[-1])
