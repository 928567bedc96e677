"""The dashboard in Chromium, against the real daemon."""
import json

from selenium.webdriver.common.by import By

from browser import start_browser
from cluster_harness import SECRETS, ClusterTest
from harness import LOCKSTEPCTL, room, wait_until
from schema import pb
from search import enter
from tap import Tap

HOSTILE = '<img src=x onerror="document.title=1">&amp;'
PHONE = {"width": 360, "height": 740, "deviceScaleFactor": 2, "mobile": True}


class DashboardTest(ClusterTest):
    @classmethod
    def setUpClass(cls):
        cls.browser = start_browser()
        cls.addClassCleanup(cls.browser.quit)

    def open(self, *rooms, secret=None):
        self.visit(self.start_daemon(*rooms), secret)

    def visit(self, daemon, secret):
        self.daemon = daemon
        self.origin = f"http://{self.daemon.admin_address}"
        self.browser.get(self.origin)
        self.addCleanup(self.assert_page_behaved)
        self.sign_in(secret or self.daemon.admin_secret())

    def sign_in(self, secret):
        self.wait_for_text("#sign-in", "Admin secret")
        self.browser.find_element(By.NAME, "secret").send_keys(secret + "\n")

    def assert_page_behaved(self):
        """It threw nothing, broke no policy, and loaded nothing from elsewhere."""
        loaded = self.script("return performance.getEntriesByType('resource').map(e => e.name)")
        self.assertIn(f"{self.origin}/main.js", loaded)
        self.assertEqual([name for name in loaded if not name.startswith(self.origin + "/")], [])
        self.browser.get("about:blank")
        said = self.browser.get_log("browser")
        self.assertEqual([line for line in said if line["source"] != "network"], [])

    def script(self, text, *arguments):
        return self.browser.execute_script(text, *arguments)

    def texts(self, selector):
        return self.script("return [...document.querySelectorAll(arguments[0])]"
                           ".filter(e => e.checkVisibility()).map(e => e.innerText)", selector)

    def wait_for_text(self, selector, *parts):
        """Returns the text of the first match of the selector that has them all."""
        def find():
            return next((text for text in self.texts(selector) if all(part in text for part in parts)), None)
        return wait_until(find, lambda: f"{parts} in {selector}, on this page:\n{self.texts('body')[0]}")

    def click(self, selector):
        wait_until(lambda: self.texts(selector), selector)
        self.browser.find_element(By.CSS_SELECTOR, selector).click()

    def press(self, action):
        self.click(f"[data-action={action}]")

    def answer(self, **fields):
        for name, value in fields.items():
            field = self.browser.find_element(By.CSS_SELECTOR, f"dialog [name={name}]")
            field.clear()
            field.send_keys(value)
        self.click("dialog .buttons button:last-child")

    def confirm(self, **fields):
        self.answer(**fields)
        wait_until(lambda: not self.texts("dialog"), lambda: f"the end of {self.texts('dialog')}")

    def dismiss(self):
        self.click("dialog .buttons button")

    def click_as_second_of_two(self, selector):
        wait_until(lambda: self.texts(selector), selector)
        self.click_at(self.middle_of(selector), count=2)

    def middle_of(self, selector):
        return self.script("const box = document.querySelector(arguments[0]).getBoundingClientRect();"
                           "return {x: box.x + box.width / 2, y: box.y + box.height / 2}", selector)

    def click_at(self, point, count=1):
        for kind in "mousePressed", "mouseReleased":
            self.browser.execute_cdp_cmd("Input.dispatchMouseEvent",
                                         {"type": kind, "button": "left", "clickCount": count, **point})

    def wait_for_refreshes(self, count=2):
        def answers():
            return self.script("return performance.getEntriesByType('resource')"
                               ".filter(e => e.name.includes('/v1/rooms/-?')).length")
        self.script("performance.setResourceTimingBufferSize(10000)")
        goal = answers() + count
        wait_until(lambda: answers() >= goal, "a refresh")

    def tool(self, *arguments):
        tool = self.run_program(LOCKSTEPCTL, "--config", self.daemon.config_path,
                                "--admin", self.daemon.admin_address, *arguments)
        self.assertEqual(tool.status, 0, str(tool))

    def assert_nothing_is_off_the_side(self):
        self.assertEqual(self.script("return [...document.querySelectorAll('body *')]"
                                     ".filter(e => e.getBoundingClientRect().right > arguments[0] + 0.5)"
                                     ".map(e => e.outerHTML.slice(0, 80))", PHONE["width"]), [])

    def test_it_shows_a_cluster_and_moves_a_match(self):
        here, there = self.start_relays(2, self.start_redis().url, room("duel"), workers=1)
        for player in "ann", "bob":
            self.join(there.address, "duel", player)
        self.visit(here, SECRETS["LOCKSTEPD_ADMIN_SECRET"])
        self.wait_for_text("#relays", "Redis ok", f"{here.address} this relay", there.address)
        self.wait_for_text(".entry", "duel", f"on {there.address}")
        wait_until(lambda: self.texts("#relays td .badge") == ["takes new rooms"] * 2, "both relays")
        self.press("move")
        self.wait_for_text("dialog select", here.address)
        self.confirm()
        self.wait_for_text("#toast", here.address)
        self.wait_for_text("#room dl", here.address)

    def test_it_shows_nothing_without_the_secret(self):
        self.open(room("duel"), secret="x" * 64)
        self.wait_for_text("#sign-in", "does not accept")
        self.assertEqual(self.texts("#app"), [])
        self.sign_in(self.daemon.admin_secret())
        self.wait_for_text(".entry", "duel", "empty")
        self.press("signOut")
        self.wait_for_text("#sign-in", "Admin secret")
        self.assertEqual(self.script("return sessionStorage.length"), 0)

    def test_whoever_desynced_or_lags_comes_first_by_name(self):
        self.open(room("*", players=3, tick_rate=60, hash_interval=8))
        players = {(name, player): self.join(self.daemon.address, name, player, "--hash", "--commands")
                   for name in ("a-calm", "b-slow", "c-wrong") for player in ("ann", "bob", "cat")}
        players["c-wrong", "cat"].wait_for_frames(10)
        players["c-wrong", "cat"].type(b"/diverge")
        players["b-slow", "bob"].suspend()
        self.wait_for_text(".entry:nth-child(1)", "c-wrong", "cat desynced from frame")
        self.wait_for_text(".entry:nth-child(2)", "b-slow", "bob lagging", "s behind")

        self.click(".entry:nth-child(2)")
        self.wait_for_text("#room tr.warn", "bob", "lagging")
        self.assertEqual(len(self.texts("#room tbody .plot")), 9)

        def heights():
            line = self.script("return [...document.querySelectorAll('#room tr:nth-child(2) .line')]"
                               ".pop().getAttribute('d')")
            return [float(point.split(",")[1]) for point in line[1:].split("H")[0].split("L")]
        wait_until(lambda: len(heights()) > 2, "three samples")
        self.assertLess(heights()[-1], heights()[0], "bob's frames behind must rise, and y points down")

        self.browser.find_element(By.ID, "room-filter").send_keys("CALM")
        wait_until(lambda: len(self.texts(".entry")) == 1, "the filter")
        self.wait_for_text(".entry", "a-calm")

    def test_a_tie_shows_the_sides_and_a_silent_player_is_not_checked(self):
        self.open(room("trio", players=3, tick_rate=60, hash_interval=8))
        cheat, _ = (self.join(self.daemon.address, "trio", name, "--hash", "--commands")
                    for name in ("cheat", "honest"))
        self.join(self.daemon.address, "trio", "silent").wait_for_frames(1)
        cheat.type(b"/diverge")
        self.wait_for_text("#room .note", "Side 1: cheat", "Side 2: honest")
        self.wait_for_text("#room tr", "silent", "not checked")
        self.assertNotIn("in step", self.texts("#room")[0])
        self.assertEqual(self.texts("#room .bad"), [])
        self.assertNotRegex(self.wait_for_text(".trouble", "hashes differ"), "cheat|honest")

    def test_a_kick_of_a_spectator_spares_the_player_of_that_name(self):
        self.open(room("solo", players=1))
        alice = self.join(self.daemon.address, "solo", "alice")
        namesake = self.join(self.daemon.address, "solo", "alice", "--spectate")
        self.click("#room tr:nth-child(2) [data-action=kick]")
        self.confirm()
        self.assert_closed(namesake, "cut off", "kicked")
        self.assertEqual([line.get("seat") for line in self.daemon.events("left")], [None])
        alice.wait_for_more_frames(2)

    def test_a_queues_lobby_is_shown_and_one_of_two_namesakes_is_kicked(self):
        self.open(room("arena-*", queue="arena", players=4, disconnect_timeout="2m"))
        host = enter(self, "arena", HOSTILE, kind=pb.SEARCH_CREATE, attributes=f"map={HOSTILE}")
        self.wait_for_text(".entry", "private")
        self.wait_for_text("#room dl", "arena", f"map={HOSTILE}", host.lobby.code)
        self.wait_for_text("#room td.who", HOSTILE, "host")
        host.request(pb.REQUEST_OPEN)
        host.run_until(lambda: not host.lobby.is_private)
        enter(self, "arena", HOSTILE, attributes=f"map={HOSTILE}")
        self.wait_for_text(".tile", "2 waiting")
        self.click("#room tr:nth-child(2) [data-action=kick]")
        self.confirm()
        self.assertEqual(self.daemon.wait_for_event("left")["seat"], "1")
        self.wait_for_text(".tile", "1 waiting")
        self.assertEqual(self.texts("main img"), [])

    def test_a_kick_spares_the_next_player_in_that_seat(self):
        self.open(room("arena-*", queue="arena", players=4, disconnect_timeout="2m"))
        _, bob = enter(self, "arena", "ann"), enter(self, "arena", "bob")
        self.click("#room tr:nth-child(2) [data-action=kick]")
        bob.send_close(pb.REASON_LEFT)
        self.assertEqual(enter(self, "arena", "cy").admitted.seat, 1)
        self.answer()
        self.wait_for_text("dialog", "has left the seat")
        self.assertEqual([line["player"] for line in self.daemon.events("left")], ["bob"])

    def test_a_second_click_does_nothing(self):
        self.open(room("solo", players=1))
        self.join(self.daemon.address, "solo", "ann")
        self.wait_for_text("[data-action=pause]", "Pause")
        point = self.middle_of("[data-action=pause]")
        self.click_at(point)
        self.wait_for_text("#room h2", "paused")
        self.click_at(point, count=2)
        self.click_at(point)
        self.press("end")
        self.click_as_second_of_two("dialog .danger")
        self.wait_for_refreshes()
        self.assertEqual([line["command"] for line in self.daemon.events("admin_command")], ["pause"])

    def test_a_frozen_relay_is_shown_before_any_other_request_gives_up(self):
        self.open(room("duel"))
        self.wait_for_text("#condition", "serving")
        # Only time-outs of a few seconds may fire, so the test needs no clock.
        self.script("const timeout = AbortSignal.timeout;"
                    "AbortSignal.timeout = ms => ms > 3000 ? new AbortController().signal : timeout(ms)")
        self.wait_for_refreshes()
        self.daemon.suspend()
        self.addCleanup(self.daemon.resume)
        self.wait_for_text("#condition", "does not answer")
        self.assertEqual(len(self.texts("main.stale")), 1)
        self.daemon.resume()
        self.wait_for_text("#condition", "serving")

    def test_the_panel_stays_on_an_ended_match_and_links_to_its_replay(self):
        self.open(room("*", players=1))
        self.join(self.daemon.address, "first", "ann")
        self.wait_for_text("#room h2", "first", "running")
        self.join(self.daemon.address, "second", "bob")
        self.wait_for_text(".entry", "second")
        self.press("end")
        self.confirm()
        self.wait_for_refreshes(3)
        self.assertEqual(self.texts("#room h2")[0].split(), ["first", "ended"])
        self.click("#room .link")
        self.wait_for_text("#replay-list tr", "first", "ann", "operator")
        self.assertEqual(len(self.texts("#replay-list tbody tr")), 1)

    def test_a_room_s_next_match_takes_the_panel_only_when_asked(self):
        self.open(room("solo", players=1))
        self.join(self.daemon.address, "solo", "ann")
        self.wait_for_text("#room tr", "ann")
        self.tool("room", "end", "solo")
        self.join(self.daemon.address, "solo", "bob")
        self.wait_for_text("#room .note", "new match")
        self.assertEqual(self.texts("#room [data-action]"), ["Show the room’s new match"])
        self.press("latest")
        self.wait_for_text("#room tr", "bob")

    def test_a_warning_stays_until_the_link_is_clearly_better(self):
        self.open(room("duel"))
        self.wait_for_text(".entry", "duel")
        links = self.browser.execute_async_script("""
            const [losses, done] = arguments;
            import("./trouble.js").then(({judgeLinks}) => {
              let earlier = [];
              done(losses.map((loss) => {
                const ann = {name: "ann", joined: true, connected: true, loss_up: loss, loss_down: 0};
                judgeLinks([ann], {phase: "running", tick_rate: 30, speed: 1}, earlier);
                earlier = [ann];
                return ann.link === "poor link";
              }));
            });""", [0.09, 0.11, 0.09, 0.06, 0.04, 0.09])
        self.assertEqual(links, [False, True, True, True, False, False])

    def test_a_lossy_player_stays_on_the_list(self):
        self.open(room("duel", tick_rate=60))
        tap = Tap(self, self.daemon)
        tap.drops_every = 4
        self.join(self.daemon.address, "duel", "ann")
        self.join(tap.address, "duel", "bob")
        self.wait_for_text(".entry", "bob poor link")
        for _ in range(5):
            self.wait_for_refreshes(1)
            self.assertIn("bob", self.texts(".entry")[0])

    def test_replays_show_the_verifier_s_findings_and_can_be_searched(self):
        self.open(room("Judged", players=1),
                  room("broken", players=1, verifier=["/bin/sh", "-c", "echo '<b>no map</b>' >&2; exit 3"]))
        for name, player in ("Judged", "ann"), ("broken", "Zoë"):
            terminal = self.join(self.daemon.address, name, player, "--commands")
            terminal.wait_for_frames(1)
            terminal.type(b"/result ann wins")
        match = self.daemon.wait_for_event("match_started", room="Judged")["match"]
        path, = wait_until(lambda: list(self.daemon.state_dir.glob(f"replays/*{match}.outcome.json")),
                           "the outcome")
        verdict = {"status": "diverged", "result": {"text": "bob wins"},
                   "diverged": [{"name": "ann", "frame": None, "false_result": True}]}
        path.write_text(json.dumps({**json.loads(path.read_text()), "verdict": verdict}))
        self.click("[href='#replays']")
        self.wait_for_text("#replay-list tr", "Judged", "verified result: bob wins", "ann: false result")
        self.wait_for_text("#replay-list tr", "broken", "exit_status", "<b>no map</b>")
        self.browser.find_element(By.ID, "replay-filter").send_keys("OË")
        wait_until(lambda: len(self.texts("#replay-list tbody tr")) == 1, "the search")
        self.wait_for_text("#replay-list tr", "broken")

    def test_a_phone_shows_the_tapped_room_and_every_control(self):
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", PHONE)
        self.addCleanup(self.browser.execute_cdp_cmd, "Emulation.clearDeviceMetricsOverride", {})
        self.open(room("*", players=1), *(room(f"empty-{number}") for number in range(20)))
        self.join(self.daemon.address, "W" * 64, "M" * 64)
        self.wait_for_text(".entry:first-child", "WWW")
        self.assert_nothing_is_off_the_side()
        self.click(".entry:first-child")
        self.wait_for_text("#room tr", "MMM")
        self.assert_nothing_is_off_the_side()
        self.assertTrue(0 < self.middle_of("[data-action=end]")["y"] < PHONE["height"])
        self.press("end")
        self.assert_nothing_is_off_the_side()
        self.confirm()
        self.click("#room .link")
        self.wait_for_text("#replay-list tr", "MMM")
        self.assert_nothing_is_off_the_side()

    def test_names_and_metadata_stay_text(self):
        self.open(room("*", players=1, metadata=HOSTILE))
        for name in HOSTILE, "..", "a/b?c#d%2F 大厅":
            terminal = self.join(self.daemon.address, name, HOSTILE, "--game-version", HOSTILE)
            self.script("location.hash = 'rooms/' + encodeURIComponent(arguments[0])", name)
            self.wait_for_text("#room h2", name)
            self.wait_for_text("#room td.who", HOSTILE)
            self.assertEqual(self.texts("#room dd").count(HOSTILE), 2)
            self.press("kick")
            self.wait_for_text("dialog h2", f"Kick the player {HOSTILE} from {name}?")
            self.confirm()
            self.assert_closed(terminal, "cut off", "kicked")
        self.click("[href='#replays']")
        self.assertEqual(self.wait_for_text("#replay-list tr", HOSTILE, "大厅").count(HOSTILE), 1)
        self.assertEqual(self.browser.title, "lockstepd")
        self.assertEqual(self.texts("main img"), [])

    def test_a_match_is_made_steered_ended_and_downloaded(self):
        self.open(room("ranked-*", access="token", api_only=True))
        self.press("create")
        self.answer(room="casual-1")
        self.wait_for_text("dialog .failure", "no room or pattern")
        self.answer(room="ranked-1", seed="18446744073709551615", roster="ann\nbob")
        _, token, *_ = self.wait_for_text("dialog pre", "bob").split()
        self.dismiss()
        ann = self.join(self.daemon.address, "ranked-1", "ann", "--token", token)
        self.wait_for_text("#room tr", "bob", "expected")

        self.press("start")
        ann.wait_for_frames(1)
        self.press("pause")
        ann.wait_for_frame_event("paused", 255)
        self.press("resume")
        self.press("speed")
        self.confirm(speed="2")
        self.wait_for_text("[data-action=speed]", "2×")
        self.press("input")
        self.confirm(text="金币 +100")
        ann.wait_for_input(255, "金币 +100".encode())
        self.assertEqual([kind for kind, seat in ann.frame_events() if seat == 255],
                         ["paused", "resumed", "speed"])

        self.press("token")
        self.browser.find_element(By.NAME, "role").send_keys("spectator")
        self.answer(player="eve")
        token = self.wait_for_text("dialog pre", ".")
        self.dismiss()
        self.join(self.daemon.address, "ranked-1", "eve", "--token", token, "--spectate")
        self.wait_for_text("#room tr", "eve", "127.0.0.1:")

        self.press("end")
        self.confirm()
        self.assertEqual(ann.wait(), 0)
        self.click("[href='#replays']")
        self.wait_for_text("#replay-list tr", "ranked-1", "ann", "operator")
        folder = self.make_folder()
        self.browser.execute_cdp_cmd("Browser.setDownloadBehavior",
                                     {"behavior": "allow", "downloadPath": str(folder)})
        self.press("download")
        replay, = wait_until(lambda: list(folder.glob("*.lsr")), "the download")
        dump = self.run_program(LOCKSTEPCTL, "replay", "dump", replay)
        self.assertEqual(dump.output.lines, ann.output.lines)

    def test_reload_and_drain_and_a_relay_that_is_gone(self):
        self.open(room("duel"))
        self.daemon.configure("rooms", rooms=[room("duel", tickrate=5)])
        self.press("reload")
        self.answer()
        self.wait_for_text("dialog .failure", "did you mean tick_rate?")
        self.wait_for_text("#condition", "last reload failed")
        self.daemon.configure("rooms", rooms=[room("new")])
        self.confirm()
        self.wait_for_text(".entry", "new")

        self.press("drain")
        self.confirm()
        self.assertEqual(self.daemon.wait(), 0)
        self.wait_for_text("#condition", "does not answer")
