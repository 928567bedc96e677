"""The dashboard in Chromium, against the real daemon."""
import os
import shutil

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from harness import LOCKSTEPCTL, ProgramTest, room, wait_until

QUIET = ("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--no-proxy-server", "--disable-dev-shm-usage")
HOSTILE = '<img src=x onerror="document.title=1">&amp;'


def start_browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in (*QUIET, "--window-size=1400,900", *(["--no-sandbox"] if os.geteuid() == 0 else [])):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    options.ignore_local_proxy_environment_variables()
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


class DashboardTest(ProgramTest):
    @classmethod
    def setUpClass(cls):
        cls.browser = start_browser()
        cls.addClassCleanup(cls.browser.quit)

    def open(self, *rooms, secret=None):
        self.daemon = self.start_daemon(*rooms)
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

    def test_names_and_metadata_stay_text(self):
        self.open(room("*", players=1, metadata=HOSTILE))
        for name in HOSTILE, "..", "a/b?c#d%2F 大厅":
            terminal = self.join(self.daemon.address, name, HOSTILE, "--game-version", HOSTILE)
            self.script("location.hash = 'rooms/' + encodeURIComponent(arguments[0])", name)
            self.wait_for_text("#room h2", name)
            self.wait_for_text("#room td.who", HOSTILE)
            self.assertEqual(self.texts("#room dd").count(HOSTILE), 2)
            self.press("kick")
            self.wait_for_text("dialog h2", f"Kick {HOSTILE} from {name}?")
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
