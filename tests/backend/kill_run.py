"""Kills a real server and its workers while bots play, and keeps a ledger of what a backend sees.

The seed fixes the order of the moments, the delays and the kinds of room. The scheduler still
decides what each kill interrupts, so a failure is studied from the folder that it leaves.
"""

import argparse
import contextlib
import hashlib
import hmac
import itertools
import json
import os
import random
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from ledger import Ledger, report
from programs import NO_ANSWER, PATIENCE, Site, wait_until

ROOMS_AT_ONCE = 6
SEAT_GRACE = 6  # Seconds.
SHORT_MATCH = "seconds=1"
ENDLESS_MATCH = "seconds=3600,health=10000"

ROOM_KINDS = [
    *["roster"] * 3,
    "friends",  # Has no roster; its tokens are from POST /tokens.
    "rematch",  # Would play again, so it outlives its match, but bots never ask.
    "outage",  # One player's link is cut, often across the match's end.
    "returning",  # One player comes back, with the same token, after the end.
    "closed",  # The backend closes it, before or during its match.
    "missed",  # The same while one player's link is cut, who comes back with a stale state.
    "empty",  # Nobody comes.
]

# For each moment: the event that it follows, and by up to how many seconds.
MOMENTS = {
    "start-up": (None, None),
    "recovery": ("match_recovered", 0.01),
    "at random": ("listening", 2.5),
    "opening": ("room_requested", 0.004),
    "opened": ("room_opened", 0),
    "closed": ("room_closed", 0),
    "match start": ("match_started", 0.15),
    "last tick": ("last_tick", 0),
    "match end": ("match_ended", 0.003),
    "posting": ("result_posted", 0.002),
    "SIGTERM": ("listening", 1.5),
}
# The moments at which a worker may be killed in place of the whole server.
WORKER_MOMENTS = [moment for moment in MOMENTS if moment not in ("start-up", "recovery", "SIGTERM")]

# None of these follows from a kill, on a healthy disk.
ALARMS = {"match_set_aside", "room_failed", "desync", "journal_full", "file_lost", "disk_failed"}
ALARMS |= {"room_isolated", "game_failed", "state_restored"}


def shuffled_forever(items, seed):
    """Each item once, then each again in another order, so that even a short run has them all."""
    chance = random.Random(seed)
    while True:
        yield from chance.sample(items, len(items))


class Events:
    """Counts what has happened since the server was last started, for the killer to wait on."""

    def __init__(self):
        self.changed = threading.Condition()
        self.counts = Counter()

    def note(self, event):
        with self.changed:
            self.counts[event] += 1
            self.changed.notify_all()

    def clear(self, but=None):
        with self.changed:
            self.counts = Counter({but: self.counts[but]})

    def wait(self, event, seconds):
        with self.changed:
            return self.changed.wait_for(lambda: self.counts[event] > 0, seconds)


class ResultEndpoint(ThreadingHTTPServer):
    """Notes every post in the ledger. While it is unreliable, it fails or drops a third of them."""

    def __init__(self, secret, ledger, events, seed):
        super().__init__(("127.0.0.1", 0), ResultHandler)
        self.secret = secret
        self.ledger = ledger
        self.events = events
        self.answers = shuffled_forever([200, 200, 200, 204, 500, None], f"{seed} answers")
        self.lock = threading.Lock()
        self.is_reliable = False

    def receive(self, body, signature):
        """Returns the status to answer with, or None to drop the connection."""
        digest = hmac.new(self.secret.encode(), body, hashlib.sha256).hexdigest()
        with self.lock:
            status = 200 if self.is_reliable else next(self.answers)
        post = {"body": body.decode(), "signed": signature == f"sha256={digest}"}
        self.ledger.posts.append(post | {"acknowledged": status in (200, 204)})
        self.events.note("result_posted")
        return status


class ResultHandler(BaseHTTPRequestHandler):
    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        if not body or len(body) < length:
            return  # The server was killed as it wrote.
        if status := self.server.receive(body, self.headers["Backstep-Signature"]):
            self.send_response(status)
            self.end_headers()

    def log_message(self, *_):
        pass


class Killer:
    """Starts the server, reads its log, and stops it at a chosen moment."""

    def __init__(self, site, result_port, ledger, events, seed):
        self.site = site
        self.result_port = result_port
        self.ledger = ledger
        self.events = events
        self.chance = random.Random(f"{seed} kills")
        self.process = None
        self.reader = None
        self.start_up_seconds = 0.05

    def start(self):
        self.events.clear()
        flags = ["--seat-grace", SEAT_GRACE, "--start-timeout", SEAT_GRACE, "--linger", 10]
        flags += ["--drain-time", 0.3, "--delivery-time", 0.5]
        flags += ["--threads", self.chance.randint(1, 3)]
        self.process = self.site.start_server(self.result_port, *flags, output=subprocess.PIPE)
        self.reader = threading.Thread(target=self.read_log, args=[time.monotonic()])
        self.reader.start()

    def read_log(self, started_at):
        with self.process.stdout as lines, open(self.site.folder / "server.log", "a") as log:
            print(json.dumps({"event": "test_started_server", "pid": self.process.pid}), file=log)
            for line in lines:
                print(line.rstrip(), file=log, flush=True)
                try:
                    entry = json.loads(line)
                except ValueError:
                    if line.endswith("\n"):  # Otherwise the kill cut it short.
                        self.ledger.incidents.append(f"the server printed: {line.strip()}")
                    continue
                # A new epoch means that confirmed ticks were lost.
                if entry["event"] in ALARMS or entry.get("epoch", 0) > 0:
                    self.ledger.incidents.append(f"the server logged: {line.strip()}")
                if entry["event"] == "listening":
                    self.start_up_seconds = time.monotonic() - started_at
                if not entry.get("resumed"):
                    self.events.note(entry["event"])

    def await_listening(self):
        wait_until(lambda: self.events.wait("listening", 0.1) or self.process.poll() is not None)
        if not self.events.wait("listening", 0):
            raise RuntimeError("the server did not start")

    def stop(self, number):
        ended = self.ledger.results() if number == signal.SIGTERM else None
        self.process.send_signal(number)
        try:
            code = self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            self.reader.join()
        if ended is not None:
            for room in list(self.ledger.rooms.values()):
                room["drained"] = room.get("drained") or room["match"] not in ended
        if code != (0 if number == signal.SIGTERM else -number):
            self.ledger.incidents.append(f"the server exited with {code} at {number.name}")

    def kill_a_worker(self):
        """Returns whether there was one."""
        threads = Path(f"/proc/{self.process.pid}/task")
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            lists = [path.read_text() for path in threads.glob("*/children")]
            if workers := " ".join(lists).split():
                os.kill(int(self.chance.choice(workers)), signal.SIGKILL)
                return True
        return False

    def kill_at(self, moment):
        moment = self.await_moment(moment)
        self.stop(signal.SIGTERM if moment == "SIGTERM" else signal.SIGKILL)
        return moment

    def kill_worker_at(self, moment):
        self.await_listening()
        self.events.clear(but="listening")
        moment = self.await_moment(moment)
        if self.kill_a_worker():
            self.ledger.worker_kills.append(moment)

    def await_moment(self, moment):
        """Returns the moment that it came to: "at random", if the chosen one did not come."""
        event, longest_delay = MOMENTS[moment]
        share = self.chance.random()
        if event is None:
            time.sleep(share * self.start_up_seconds)
        elif self.await_event(event):
            time.sleep(share * longest_delay)
        else:
            moment = "at random"
        return moment

    def await_event(self, event):
        if event != "match_recovered":
            self.await_listening()
        if event == "last_tick":
            return self.await_last_tick()
        return self.events.wait(event, 2)

    def await_last_tick(self):
        """The log tells of an end once its files are written; the list of rooms tells sooner."""
        seen = set()

        def one_has_ended():
            rooms = self.site.try_call("GET", "/rooms")[1].get("rooms", [])
            playing = {room["name"] for room in rooms if room["phase"] == "playing"}
            seen.update(playing)
            return seen - playing

        return wait_until(one_has_ended, seconds=2, interval=0.002)


class Matchmaker:
    """Opens one room after another, and plays each with real bots."""

    def __init__(self, site, ledger, events, seed):
        self.site = site
        self.ledger = ledger
        self.events = events
        self.seed = seed
        self.plans = enumerate(shuffled_forever(ROOM_KINDS, f"{seed} rooms"))
        self.lock = threading.Lock()
        self.is_stopping = threading.Event()

    def run(self):
        while not self.is_stopping.is_set():
            if self.site.try_call("GET", "/rooms")[0] != 200:
                time.sleep(0.02)
                continue
            with self.lock:
                number, kind = next(self.plans)
            self.play_room(number, kind, random.Random(f"{self.seed} room {number}"))

    def play_room(self, number, kind, chance):
        time.sleep(chance.uniform(0, 0.3))
        name = f"{kind}-{number}"
        # Ids past 2^53 show up any rounding on their way through JSON.
        players = [str(2**63 + 2 * number + seat) for seat in (0, 1)]
        tokens = self.open_room(name, kind, players)
        if not tokens or kind == "empty":
            return
        flags = [["--seed", chance.randrange(2**32)] for _ in players]
        if kind == "outage":
            flags[0] += ["--outage", f"0:{chance.uniform(1, 3):.1f}:2.5"]
        elif kind == "missed":
            flags[0] += ["--outage", "0:0.3:4"]
        with ThreadPoolExecutor() as pool:
            bots = pool.map(self.play, itertools.repeat(name), players, tokens, flags)
            if kind == "closed":
                time.sleep(chance.choice([0, chance.uniform(0, 2)]))
                self.close_room(name)
            elif kind == "missed":
                time.sleep(chance.uniform(1.5, 2.5))
                self.close_room(name)
            list(bots)
        if kind == "returning":
            time.sleep(chance.uniform(0, 1))
            self.play(name, players[0], tokens[0], [])

    def open_room(self, name, kind, players):
        """Returns the players' tokens, if the room has opened."""
        options = ENDLESS_MATCH if kind in ("closed", "missed") else SHORT_MATCH
        request = {"name": name, "options": options}
        if kind == "rematch":
            request["rematch"] = True
        if kind != "friends":
            request["roster"] = [{"player": player} for player in players]
        self.events.note("room_requested")
        try:
            status, answer = self.site.call("POST", "/rooms", request)
        except ConnectionRefusedError:
            return None
        except NO_ANSWER:
            status, answer = None, {}
        room = {"kind": kind, "players": players, "status": status, "match": answer.get("match")}
        self.ledger.rooms[name] = room
        if status != 200:
            if status not in (None, 409, 503):
                self.ledger.incidents.append(f"POST /rooms for {name} got {status}: {answer}")
            return None
        self.events.note("room_opened")
        if kind != "friends":
            return [entry["token"] for entry in answer["tokens"]]
        requests = ({"room": name, "player": player} for player in players)
        tokens = [self.insist("POST", "/tokens", request)[1]["token"] for request in requests]
        # A token that was issued after its room had closed would rightly open another.
        rooms = self.insist("GET", "/rooms")[1]["rooms"]
        return tokens if any(room["name"] == name for room in rooms) else None

    def close_room(self, name):
        self.ledger.rooms[name]["close_status"] = self.insist("DELETE", f"/rooms/{name}")[0]
        self.events.note("room_closed")

    def insist(self, method, path, body=None):
        def attempt():
            status, answer = self.site.try_call(method, path, body)
            return None if status in (None, 503) else (status, answer)

        if outcome := wait_until(attempt):
            return outcome
        raise RuntimeError(f"{method} {path} got no answer")

    def play(self, room, player, token, flags):
        # Only a client that has been admitted redials by itself. Until then, its player retries.
        deadline = time.monotonic() + PATIENCE
        restarts = 0
        while True:
            bot = self.site.run_bot(token, "--json", *flags)
            row = json.loads(bot.stdout or "{}")
            is_shut_out = any(words in bot.stderr for words in ("no answer from", "shutting down"))
            if not is_shut_out or row.get("seat") is not None or time.monotonic() > deadline:
                break
            restarts += 1
            time.sleep(0.2)
        client = {"room": room, "player": player, "row": row, "restarts": restarts}
        self.ledger.clients.append(client | {"exit": bot.returncode, "error": bot.stderr.strip()})


class FeedReader:
    """Follows GET /results by its cursor."""

    def __init__(self, site, results):
        self.site = site
        self.results = results
        self.query = ""

    def catch_up(self):
        """Returns whether it has come to the end."""
        while True:
            status, page = self.site.try_call("GET", "/results" + self.query)
            if status != 200:
                return False
            self.results += page["results"]
            self.query = f"?after={page['next']}"
            if not page["results"]:
                return True

    def follow(self, is_stopping):
        while not is_stopping.wait(0.1):
            self.catch_up()


def inspect_replays(site, ledger):
    def inspect(*arguments):
        done = site.tool("replay", *arguments, "--json")
        if done.returncode != 0:
            return {"error": done.stderr.strip() or f"exit code {done.returncode}"}
        return json.loads(done.stdout)

    for path in site.data.glob("replays/*.replay"):
        ledger.replays[path.stem] = inspect("info", path) | inspect("verify", path)
    for client in ledger.clients:
        match = ledger.rooms[client["room"]]["match"]
        tick = client["row"].get("tick")
        replay = {} if tick is None else ledger.replays.get(match, {})
        if tick != replay.get("tick"):
            replay = inspect("verify", site.replay(match), "--tick", tick)
        client["replay_hash"] = replay.get("hash")


def kill_repeatedly(killer, kills, seed):
    moments = shuffled_forever([*MOMENTS, "at random", "at random"], f"{seed} moments")
    worker_moments = shuffled_forever(WORKER_MOMENTS, f"{seed} worker moments")
    while sum(moment != "SIGTERM" for moment in killer.ledger.kills) < kills:
        moment = next(moments)
        if moment in WORKER_MOMENTS:
            killer.kill_worker_at(next(worker_moments))
            killer.events.clear(but="listening")
        killer.ledger.kills.append(killer.kill_at(moment))
        killer.start()
    killer.await_listening()


def settle(site, ledger, killer, feed):
    """Waits for the last results. What has not come in time is for the ledger's check to find."""

    def is_settled():
        if site.try_call("GET", "/rooms") != (200, {"rooms": []}) or not feed.catch_up():
            return False
        given_out = {room["match"] for room in ledger.rooms.values() if room["match"]}
        return given_out <= {result["match"] for result in feed.results}

    if not wait_until(is_settled, interval=0.1):
        ledger.incidents.append("some matches had not ended long after their players had gone")
    # One more restart, which must bring no match back, and spares the wait for the next retry.
    killer.stop(signal.SIGTERM)
    killer.start()
    killer.await_listening()
    wait_until(lambda: ledger.results().keys() >= {result["match"] for result in feed.results})
    wait_until(feed.catch_up)
    wait_until(FeedReader(site, ledger.final_feed).catch_up)
    if rooms := site.call("GET", "/rooms")[1]["rooms"]:
        ledger.incidents.append(f"rooms are open after the last restart: {rooms}")
    killer.stop(signal.SIGTERM)


def run(programs, folder, kills, seed):
    """Returns the ledger, which is also saved in the folder, beside the server's log and files."""
    site = Site(programs, folder)
    ledger = Ledger()
    events = Events()
    endpoint = ResultEndpoint(site.secret, ledger, events, seed)
    killer = Killer(site, endpoint.server_port, ledger, events, seed)
    matchmaker = Matchmaker(site, ledger, events, seed)
    feed = FeedReader(site, ledger.followed_feed)

    with contextlib.ExitStack() as cleanup:
        cleanup.callback(ledger.save, folder / "ledger.json")
        cleanup.enter_context(endpoint)
        threading.Thread(target=endpoint.serve_forever).start()
        cleanup.callback(endpoint.shutdown)
        killer.start()
        cleanup.callback(lambda: killer.process.kill())
        pool = cleanup.enter_context(ThreadPoolExecutor(ROOMS_AT_ONCE + 1))
        cleanup.callback(matchmaker.is_stopping.set)
        jobs = [pool.submit(matchmaker.run) for _ in range(ROOMS_AT_ONCE)]
        jobs.append(pool.submit(feed.follow, matchmaker.is_stopping))

        killer.await_listening()
        events.wait("match_started", PATIENCE)
        kill_repeatedly(killer, kills, seed)
        matchmaker.is_stopping.set()
        for job in jobs:
            job.result()
        endpoint.is_reliable = True
        settle(site, ledger, killer, feed)
        inspect_replays(site, ledger)
    return ledger


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "kills", type=int, nargs="?", default=200, help="how many of the whole server"
    )
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--programs", type=Path, required=True, help="where backstep-server is")
    parser.add_argument("--folder", type=Path, required=True, help="a new one, for all the files")
    flags = parser.parse_args()
    if flags.kills < 1:
        parser.error("give at least 1 kill")
    if flags.folder.exists():
        parser.error(f"{flags.folder} exists already")
    flags.folder.mkdir(parents=True)
    print(f"{flags.kills} kills with seed {flags.seed}, in {flags.folder}", flush=True)
    return report(run(flags.programs, flags.folder, flags.kills, flags.seed))


if __name__ == "__main__":
    sys.exit(main())
