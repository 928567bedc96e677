"""The lobby, side messages, pause, speed, kicks and results, through `connect --commands`."""
from harness import ProgramTest, room


class CommandTest(ProgramTest):
    def start(self, **settings):
        self.daemon = self.start_daemon(room("hall", **{"tick_rate": 100, **settings}))

    def enter(self, player, *arguments):
        return self.join(self.daemon.address, "hall", player, "--commands", *arguments)

    def test_the_lobby_shows_choices_and_progress_and_waits_for_readiness(self):
        self.start(metadata="沙丘")
        ann = self.enter("ann", "--not-ready", "--choice", "弓手", "--team", 2)
        bob = self.enter("bob")
        bob.wait_for_status('seat 0: "ann", team 2, choice "弓手", not ready')
        ann.type(b"/progress 40", b"/team 3", b"/choice mage")
        bob.wait_for_status('seat 0: "ann", team 3, choice "mage", loaded 40%, not ready')
        bob.type(b"/unready")
        ann.wait_for_status('seat 1: "bob", team 0, not ready')
        self.assertEqual(self.daemon.events("match_started"), [])
        for terminal in ann, bob:
            terminal.type(b"/ready")
        bob.wait_for_frames(1)
        self.assertIn('metadata: "沙丘"', bob.errors.text)

    def test_messages_reach_only_their_audience_as_harmless_text(self):
        self.start(players=3)
        teams = {"ann": 1, "bob": 1, "cat": 2}
        ann, bob, cat = (self.enter(name, "--team", team) for name, team in teams.items())
        ann.type(b"/team 1 flank", b"/tell 2 truce?", "/say 好\x1b[2J\0!".encode())
        to_room = r'lockstepctl: seat 0 to the room: "好\x1b[2J\x00!"'
        for terminal, first in (bob, 'seat 0 to team 1: "flank"'), (cat, 'seat 0 to seat 2: "truce?"'):
            terminal.wait_for_status(to_room)
            self.assertEqual([line for line in terminal.errors.lines if "seat 0 to" in line],
                             [f"lockstepctl: {first}", to_room])
            self.assertEqual(terminal.inputs(0), [])

    def test_messages_beyond_the_rate_wait_their_turn(self):
        self.start(message_rate=100)
        ann, bob = self.enter("ann"), self.enter("bob")
        ann.type(*[b"/say %d" % number for number in range(130)])
        bob.wait_for_status('"129"')
        self.assertEqual(bob.errors.text.count("to the room"), 130)

    def test_a_slash_is_an_input_unless_commands_are_on(self):
        self.start()
        ann, bob = self.enter("ann"), self.join(self.daemon.address, "hall", "bob")
        ann.type(b"//pause", b"", b"plain")
        bob.type(b"/pause")
        ann.wait_for_input(0, b"plain")
        ann.wait_for_input(1, b"/pause")
        self.assertEqual(ann.inputs(0), [b"/pause", b"", b"plain"])
        self.assertEqual(ann.frame_events(), [])

    def test_a_mistaken_command_is_explained_and_sends_nothing(self):
        self.start(players=1)
        ann = self.enter("ann")
        mistakes = {b"/dance": "no command /dance", b"/": "no command /;", b"/speed nan": "usage: /speed",
                    b"/progress 101": "usage: /progress", b"/pause now": "usage: /pause",
                    b"/tell bob hi": "usage: /tell", b"/diverge": "needs --hash", b"/help": "/result TEXT",
                    b"/say " + b"x" * 513: "/say failed", b"/speed 2": "denied: ",
                    b"//" + b"x" * 40000: "not sent"}
        for line, answer in mistakes.items():
            ann.type(line)
            ann.wait_for_status(answer)
        ann.type(b"done")
        ann.wait_for_input(0, b"done")
        self.assertEqual((ann.inputs(0), ann.frame_events()), ([b"done"], []))

    def test_pause_resume_and_speed_are_events_in_the_frames(self):
        self.start(max_speed=2)
        ann, bob = self.enter("ann"), self.enter("bob")
        ann.wait_for_frames(1)
        ann.type(b"/pause")
        bob.wait_for_frame_event("paused", 0)
        paused_at = len(bob.frames())
        bob.type(b"/resume")
        bob.wait_for_status("denied: ")
        ann.type(b"/resume")
        bob.wait_for_frame_event("resumed", 0)
        self.assertEqual(bob.frames()[paused_at]["events"][0]["type"], "resumed")
        bob.type(b"/speed 1.5")
        ann.wait_for_frame_event("speed", 1)
        self.assertIn([{"type": "speed", "seat": 1, "value": 1500}],
                      [frame["events"] for frame in ann.frames()])
        self.assert_one_history(ann, bob)

    def test_only_the_referee_kicks(self):
        self.start()
        ann, bob = self.enter("ann"), self.enter("bob")
        token = self.mint_token(self.daemon, "hall", "judge", "--role", "referee")
        judge = self.enter(None, "--token", token)
        self.assertIn('joined "hall" as the referee', judge.errors.text)
        ann.type(b"/kick 1")
        ann.wait_for_status("denied: ")
        judge.type(b"/say enough", b"/kick 1")
        self.assert_closed(bob, "cut off", "kicked")
        ann.wait_for_frame_event("kicked", 1)
        ann.wait_for_status('the referee to the room: "enough"')

    def test_leave_gives_up_a_seat_that_an_exit_would_keep(self):
        self.start()
        ann, bob = self.enter("ann", "--ticket-file", self.make_folder() / "ticket"), self.enter("bob")
        ann.wait_for_frames(1)
        ann.type(b"/leave")
        self.assertEqual(ann.wait(), 0)
        bob.wait_for_frame_event("left", 0)
        bob.wait_for_status("seat 0: vacant")

    def test_matching_results_end_the_match_as_agreed(self):
        self.start()
        players = self.enter("ann"), self.enter("bob")
        for terminal in players:
            terminal.wait_for_frames(1)
            terminal.type(b"/result ann won")
        for terminal in players:
            self.assertEqual(terminal.wait(), 0)
            self.assertIn('outcome: agreed, result "ann won"', terminal.errors.text)
