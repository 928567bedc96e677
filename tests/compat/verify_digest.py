"""Verifies a match of `lockstepctl connect --hash`. Usage: verify_digest.py LOCKSTEPCTL RESULT REPLAY"""
import json
import subprocess
import sys

tool, result, replay = sys.argv[1:]
interval = json.loads(subprocess.check_output([tool, "replay", "info", replay, "--json"]))["hash_interval"]
digest, frame = 0xcbf29ce484222325, -1
for frame, line in enumerate(subprocess.check_output([tool, "replay", "dump", replay]).splitlines(True)):
    for byte in line:
        digest = (digest ^ byte) * 0x100000001b3 % 2**64
    if frame % interval == 0:
        print(json.dumps({"frame": frame, "hash": f"{digest:016x}"}))
print(json.dumps({"frame": frame, "hash": f"{digest:016x}", "result": result}))
