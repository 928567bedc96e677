"""The manual's lines for tokens and webhooks, run as they are printed."""
import json
import pathlib
import re
import sys

from harness import room
from stand_ins import ROOT, Receiver, ServiceTest, brief_room


def documented(page, language):
    return re.search(f"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)[1]


class LibraryTest(ServiceTest):
    def node(self, script, **env):
        return self.run_program("node", "--input-type=module", "--eval", script, env=env,
                                cwd=pathlib.Path(__file__).parent)

    def output_of(self, program):
        self.assertEqual(program.status, 0, str(program))
        return program.output.text

    def test_the_guides_tokens_admit(self):
        daemon = self.start_daemon(room("demo", access="token"))
        script = (f'import jwt from "jsonwebtoken"; const secret = process.env.SECRET; '
                  f'{documented("going-live.md", "js")} console.log(token);')
        for program in (self.node(script, SECRET=daemon.token_secret()),
                        self.run_program(sys.executable, "-c", documented("going-live.md", "python"),
                                         cwd=daemon.state_dir.parent)):
            self.connect(daemon.address, "demo", "alice", "--token", self.output_of(program)) \
                .wait_for_status("in seat 0")

    def test_standardwebhooks_accepts_each_event_and_no_changed_one(self):
        receiver = Receiver(self).start()
        daemon = self.start_daemon(brief_room("大厅"), sections={"webhook": {"url": receiver.url}})
        self.play(daemon, "大厅")
        receiver.wait_for(daemon, "ended")
        command = documented("webhooks.md", "sh").replace("STATE_DIR", ".")
        key = self.output_of(self.run_program("sh", "-c", command, cwd=daemon.state_dir))
        script = (f'const body = Buffer.from(process.env.BODY), headers = JSON.parse(process.env.HEADERS); '
                  f'{documented("webhooks.md", "js")} console.log(JSON.stringify(event));')
        for request in receiver.attempts:
            env = {"WEBHOOK_KEY": key, "HEADERS": json.dumps(dict(request.headers))}
            verified = self.node(script, BODY=request.body.decode(), **env)
            self.assertEqual(json.loads(self.output_of(verified)), json.loads(request.body))
            changed = self.node(script, BODY=request.body.decode() + " ", **env)
            self.assertIn("No matching signature found", changed.errors.text)
