"""Writes the fixtures of the version in CMakeLists.txt. Run it as ./dev fixtures."""
import pathlib
import shutil
import sys
import tempfile

from fixtures import HERE, VERSION, output_of, settings_in_effect
from interface import interface
from record_state import record_state

recorder, = sys.argv[1:]
release = HERE / VERSION
if release.exists():
    sys.exit(f"{release} exists. If {VERSION} is released, raise the version; if not, remove the folder.")

with tempfile.TemporaryDirectory(prefix="lockstep-fixtures-") as name:
    folder = pathlib.Path(name)
    config = (HERE / "every_key.yaml").read_text()
    (folder / "config.yaml").write_text(config)
    (folder / "config.checked.yaml").write_text(settings_in_effect(config))
    (folder / "interface.txt").write_text("".join(f"{line}\n" for line in interface()))
    output_of(recorder, folder)
    record_state(folder)
    shutil.copytree(folder, release)
    release.chmod(0o755)
print(f"wrote {release}")
