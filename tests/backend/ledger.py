"""What a backend saw while its server was being killed, and the check that the promise held.

The promise: each match whose id was given out gets exactly one result. It is the true one, every
player who comes back is told it, and the backend receives it.

`ledger.py FILE` checks a saved ledger again.
"""

import json
import sys
from collections import Counter, defaultdict
from dataclasses import asdict, dataclass, field
from pathlib import Path


@dataclass
class Ledger:
    # By name: `kind`, `players`, the `status` of POST /rooms (None if the server died before it
    # answered), the `match` that it gave, the `close_status` of a DELETE, and `drained` if a
    # SIGTERM came before its result.
    rooms: dict = field(default_factory=dict)
    # Each whole post to --result-url: its `body`, and whether it was `signed` and `acknowledged`.
    posts: list = field(default_factory=list)
    # GET /results, followed by cursor through the kills; and read from the start after them.
    followed_feed: list = field(default_factory=list)
    final_feed: list = field(default_factory=list)
    # Each bot: its `room` and `player`, its `exit` code and `error`, the `row` that it printed,
    # and the `replay_hash` of the tick at which its state stood.
    clients: list = field(default_factory=list)
    # By match, for each file in the server's folder: `replay info` and `replay verify` together.
    replays: dict = field(default_factory=dict)
    # The moment of each kill.
    kills: list = field(default_factory=list)
    worker_kills: list = field(default_factory=list)
    # What went wrong along the way, such as a server that exited by itself.
    incidents: list = field(default_factory=list)

    def save(self, path):
        path.write_text(json.dumps(asdict(self), indent=1))

    @classmethod
    def load(cls, path):
        return cls(**json.loads(path.read_text()))

    def results(self):
        """By match, the results that the backend has acknowledged."""
        results = (json.loads(post["body"]) for post in self.posts if post["acknowledged"])
        return {result["match"]: result for result in results}


def faults_of(ledger):
    """Every way in which the ledger breaks the promise, in words."""
    results = ledger.results()
    faults = [
        *ledger.incidents,
        *check_rooms(ledger, results),
        *check_posts(ledger),
        *check_feed("followed", ledger.followed_feed, results),
        *check_feed("final", ledger.final_feed, results),
        *check_replays(ledger, results),
        *check_clients(ledger, results),
    ]
    if ledger.followed_feed != ledger.final_feed:
        faults.append("the feed, read again from its start, is not what the cursor gave")
    if not ledger.clients or not any(r["reason"] == "finished" for r in results.values()):
        faults.append("no match was played to its end, so the run shows nothing")
    return faults


def differences(expected, actual):
    return ", ".join(
        f"{key} is {actual.get(key)!r}, not {value!r}"
        for key, value in expected.items()
        if actual.get(key) != value
    )


def possible_reasons(room):
    if room.get("close_status") == 200:
        return {"stopped"}
    # On a slow machine, any room's players may be too late for their seats.
    reasons = {"abandoned"} if room["kind"] == "empty" else {"finished", "abandoned"}
    # A draining server stops the rooms that have not started. A DELETE gets 404 if an earlier
    # one, whose answer was lost, has closed the room.
    if room.get("drained") or room.get("close_status") == 404:
        reasons.add("stopped")
    return reasons


def check_rooms(ledger, results):
    # No name is used twice and no bot asks for a rematch, so a room has at most one match.
    for name, count in Counter(result["room"] for result in results.values()).items():
        if count > 1:
            yield f"room {name} has {count} results"
        if name not in ledger.rooms or ledger.rooms[name]["status"] not in (200, None):
            yield f"room {name} has a result, but was never opened"

    for name, room in ledger.rooms.items():
        if room["status"] != 200:
            continue
        result = results.get(room["match"])
        if result is None:
            yield f"match {room['match']} of room {name} has no result"
            continue
        if result["room"] != name or result["reason"] not in possible_reasons(room):
            yield f"match {room['match']} did not end as room {name} could: {result}"
        if strangers := {entry["player"] for entry in result["players"]} - set(room["players"]):
            yield f"match {room['match']} lists players who had no token: {sorted(strangers)}"


def check_posts(ledger):
    bodies = defaultdict(set)
    for post in ledger.posts:
        match = json.loads(post["body"])["match"]
        bodies[match].add(post["body"])
        if not post["signed"]:
            yield f"a post of match {match} has a wrong signature"
    acknowledged = ledger.results()
    for match, versions in bodies.items():
        if len(versions) > 1:
            yield f"the posts of match {match} differ: {sorted(versions)}"
        if match not in acknowledged:
            yield f"match {match} was not posted until it was acknowledged"


def check_feed(name, feed, results):
    counts = Counter(result["match"] for result in feed)
    for match in results:
        if counts[match] != 1:
            yield f"the {name} feed lists match {match} {counts[match]} times"
    for result in feed:
        if result != results.get(result["match"]):
            yield f"the {name} feed's result of match {result['match']} is not what was posted"


def unopened_rooms(ledger, results):
    """The rooms whose request a kill cut short, and of which nothing came."""
    unanswered = {name for name, room in ledger.rooms.items() if room["status"] is None}
    return unanswered - {result["room"] for result in results.values()}


def check_replays(ledger, results):
    # The server makes a room's replay before its record, and only then gives out the match's id.
    # So each unopened room may have left one file without ticks, or even without a header.
    unopened = unopened_rooms(ledger, results)
    leftovers = ledger.replays.keys() - results.keys()
    for match in leftovers:
        replay = ledger.replays[match]
        has_no_header = "cut short before its first state" in replay.get("error", "")
        has_no_ticks = replay.get("room") in unopened and replay.get("tick") == 0
        if len(leftovers) > len(unopened) or not (has_no_header or has_no_ticks):
            yield f"match {match} has a replay, but no result"

    for match, result in results.items():
        expected = {key: result[key] for key in ("match", "room", "tick", "hash", "digest")}
        expected |= {"end": result["reason"], "verified": True, "first_tick": 0, "gaps": 0}
        replay = ledger.replays.get(match, {"error": "there is no file"})
        if wrong := replay.get("error") or differences(expected, replay):
            yield f"the replay of match {match} disagrees with its result: {wrong}"


def check_clients(ledger, results):
    # A client does not know its match's id. The digest stands for it, as each has its own seed.
    for digest, count in Counter(result["digest"] for result in results.values()).items():
        if count > 1:
            yield f"{count} matches have the digest {digest}, so a client's is not known"

    for client in ledger.clients:
        who = f"player {client['player']} of room {client['room']}"
        row = client["row"]
        result = results.get(ledger.rooms[client["room"]]["match"])
        if client["exit"] != 0:
            yield f"{who} failed with exit code {client['exit']}: {client['error']}"
            continue
        if result is None:
            continue  # check_rooms has said so.
        expected = {"status": "finished", "end": result["reason"], "end_tick": result["tick"]}
        expected |= {"digest": result["digest"], "result_bytes": result["result_bytes"]}
        if wrong := differences(expected | {"desyncs": 0}, row):
            yield f"{who} was not told the result of match {result['match']}: {wrong}"
        if row["hash"] != client["replay_hash"]:
            yield f"{who} confirmed a state at tick {row['tick']} that the replay does not have"


def tally(values):
    return ", ".join(f"{count} {value}" for value, count in Counter(values).most_common())


def state_of(row):
    if row.get("tick") is None:
        return "with no state"
    return "at the last tick" if row["tick"] == row.get("end_tick") else "with a stale state"


def summary_of(ledger):
    results = ledger.results()
    opened = [room for room in ledger.rooms.values() if room["status"] == 200]
    unanswered = {name for name, room in ledger.rooms.items() if room["status"] is None}
    rows = [client["row"] for client in ledger.clients]
    return "\n".join(
        [
            f"stops    {len(ledger.kills)}: {tally(ledger.kills)}",
            f"workers  {len(ledger.worker_kills)} killed: {tally(ledger.worker_kills)}",
            f"rooms    {len(opened)}: {tally(room['kind'] for room in opened)}",
            f"         {len(unanswered)} more requests got no answer, and "
            f"{sum(r['room'] in unanswered for r in results.values())} of those opened a room",
            f"results  {len(results)}: {tally(r['reason'] for r in results.values())}",
            f"posts    {len(ledger.posts)}, of which the backend acknowledged "
            f"{sum(post['acknowledged'] for post in ledger.posts)}",
            f"replays  {len(ledger.replays)}, with "
            f"{sum(replay.get('tick', 0) for replay in ledger.replays.values())} ticks; "
            f"{len(ledger.replays.keys() - results.keys())} have no result",
            f"clients  {len(rows)}: {tally(map(state_of, rows))}",
            f"         {sum(row.get('reconnects', 0) for row in rows)} reconnections, and "
            f"{sum(client['restarts'] for client in ledger.clients)} new tries to get in",
        ]
    )


def report(ledger):
    """Prints the figures and the faults, and returns an exit code."""
    faults = faults_of(ledger)
    print(summary_of(ledger), *(f"FAULT: {fault}" for fault in faults), sep="\n")
    print(f"faults   {len(faults)}")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(report(Ledger.load(Path(sys.argv[1]))) if len(sys.argv) == 2 else __doc__)
