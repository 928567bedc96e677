"""What the making of a release's fixtures and their tests share."""
import pathlib
import re
import shutil
import subprocess
import tempfile

import yaml

from harness import LOCKSTEPD

HERE = pathlib.Path(__file__).resolve().parent
SOURCE = HERE.parents[1]
VERSION = re.search(r"project\(lockstepd VERSION (\S+)", (SOURCE / "CMakeLists.txt").read_text())[1]
RELEASES = sorted(HERE.glob("[0-9]*.*.*"))

RUNNING_ROOM, LOBBY_ROOM, SPENT_ROOM = "ranked-running", "ranked-lobby", "ranked-ended"


def output_of(*arguments):
    result = subprocess.run(arguments, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, f"status {result.returncode} from {arguments}:\n{result.stderr}"
    return result.stdout


def write_secret(path):
    path.write_text(f"a test value for {path.name}, which protects nothing\n")
    path.chmod(0o600)


def settings_in_effect(config):
    """What --check prints for a config's text, in a folder with the files that every_key.yaml names."""
    with tempfile.TemporaryDirectory(prefix="lockstep-test-") as name:
        folder = pathlib.Path(name).resolve()
        (folder / "lockstepd.yaml").write_text(config, encoding="utf-8")
        for secret in set(re.findall(r"\w+\.secret\b", config)):
            write_secret(folder / secret)
        certificate = folder / "certificate.pem"
        output_of("openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test",
                  "-keyout", certificate, "-out", certificate)
        printed = output_of(LOCKSTEPD, "--config", folder / "lockstepd.yaml", "--check")
        return printed.replace(str(folder), ".")


def parse_settings(text):
    return yaml.load(text, yaml.BaseLoader)


def copy_folder(source, target):
    """With the modes that the daemon gives, and today's date, so that retention has no quarrel with it."""
    shutil.copytree(source, target, copy_function=shutil.copyfile)
    for path in target, *target.rglob("*"):
        path.chmod(0o700 if path.is_dir() else 0o600)
    return target
