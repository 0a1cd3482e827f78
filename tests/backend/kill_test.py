"""A short run of scripts/kill-test, and proof that its check finds each kind of fault."""

import copy
import json
import shutil
import tempfile
import unittest
from pathlib import Path

import kill_run
from ledger import faults_of, summary_of
from programs import built_programs

KILLS = 14
OTHER_ID = "0123456789abcdef"


class KillTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(tempfile.mkdtemp(prefix="backstep-kill-test-"))
        print(f"After a fault, the ledger, the log and the files stay in {cls.folder}", flush=True)
        cls.true_ledger = kill_run.run(built_programs(), cls.folder, KILLS, seed=1)
        print(summary_of(cls.true_ledger))
        if not faults_of(cls.true_ledger):
            shutil.rmtree(cls.folder)

    def setUp(self):
        """Gives each test its own copy to doctor, and in it a client whose match finished."""
        self.ledger = copy.deepcopy(self.true_ledger)
        results = self.ledger.results()
        for client in self.ledger.clients:
            self.client = client
            self.room = self.ledger.rooms[client["room"]]
            self.match = self.room["match"]
            self.result = results.get(self.match, {})
            if self.result.get("reason") == "finished" and self.client["row"].get("tick"):
                return
        self.fail(f"no client finished a match: {faults_of(self.ledger)}")

    def expect_fault(self, words):
        new_faults = set(faults_of(self.ledger)) - set(faults_of(self.true_ledger))
        self.assertIn(words, "\n".join(new_faults))

    def posts(self):
        return [post for post in self.ledger.posts if self.match in post["body"]]

    def post(self, **changes):
        body = json.dumps(self.result | changes)
        self.ledger.posts.append({"body": body, "signed": True, "acknowledged": True})

    def test_each_match_has_one_true_result(self):
        self.assertEqual(faults_of(self.ledger), [])
        self.assertTrue(self.ledger.worker_kills)

    def test_a_lost_result_is_found(self):
        for post in self.posts():
            self.ledger.posts.remove(post)
        self.expect_fault(f"match {self.match} of room {self.client['room']} has no result")
        self.expect_fault("has a replay, but no result")

    def test_a_result_that_was_given_up_on_is_found(self):
        for post in self.posts():
            post["acknowledged"] = False
        self.expect_fault("was not posted until it was acknowledged")

    def test_a_second_match_in_a_room_is_found(self):
        self.post(match=OTHER_ID)
        self.expect_fault("has 2 results")
        self.expect_fault("2 matches have the digest")

    def test_a_result_of_a_refused_room_is_found(self):
        self.room["status"] = 503
        self.expect_fault("was never opened")

    def test_posts_that_differ_are_found(self):
        self.post(tick=self.result["tick"] + 1)
        self.expect_fault(f"the posts of match {self.match} differ")
        self.expect_fault("is not what was posted")

    def test_a_wrong_signature_is_found(self):
        self.posts()[0]["signed"] = False
        self.expect_fault("wrong signature")

    def test_a_wrong_player_is_found(self):
        self.room["players"] = []
        self.expect_fault("players who had no token")

    def test_a_closed_room_that_played_on_is_found(self):
        self.room["close_status"] = 200
        self.expect_fault("did not end as room")

    def test_a_repeat_in_the_feed_is_found(self):
        self.ledger.followed_feed.append(self.result)
        self.expect_fault(f"the followed feed lists match {self.match} 2 times")

    def test_a_gap_in_the_feed_is_found(self):
        self.ledger.final_feed.remove(self.result)
        self.expect_fault(f"the final feed lists match {self.match} 0 times")

    def test_a_feed_that_changes_its_order_is_found(self):
        self.ledger.final_feed.reverse()
        self.expect_fault("is not what the cursor gave")

    def test_a_missing_replay_is_found(self):
        del self.ledger.replays[self.match]
        self.expect_fault("there is no file")

    def test_more_empty_replays_than_kills_explain_are_found(self):
        for number in range(len(self.ledger.rooms)):
            self.ledger.replays[f"{number:016x}"] = {"error": "cut short before its first state"}
        self.expect_fault("has a replay, but no result")

    def test_a_replay_that_disagrees_is_found(self):
        changes = {"tick": -1, "hash": OTHER_ID, "digest": OTHER_ID, "end": "stopped", "gaps": 1}
        self.ledger.replays[self.match] |= changes
        for key, value in changes.items():
            self.expect_fault(f"{key} is {value!r}")

    def test_a_client_that_was_told_otherwise_is_found(self):
        changes = {"status": "closed", "end": "stopped", "end_tick": -1, "digest": OTHER_ID}
        changes |= {"result_bytes": "", "desyncs": 1}
        self.client["row"] |= changes
        for key, value in changes.items():
            self.expect_fault(f"{key} is {value!r}")

    def test_a_client_with_another_state_is_found(self):
        self.client["row"]["hash"] = OTHER_ID
        self.expect_fault("that the replay does not have")

    def test_a_client_that_failed_is_found(self):
        self.client["exit"] = 1
        self.expect_fault("failed with exit code 1")

    def test_a_run_in_which_nobody_played_fails(self):
        self.ledger.clients.clear()
        self.expect_fault("shows nothing")
