#!/usr/bin/env python3
"""Shows that the random scenarios can fail: breaks a copy of the relay in several ways, and demands that the
check which is meant for each catches it. Arguments are passed on to CMake."""
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
SEEDS = 20
SEEDS_MAX = 200  # for a fault that few scenarios reach


class Mutant(NamedTuple):
    name: str
    file: str
    edits: dict[str, str]  # each key occurs once in the file; in its value, @ stands for it
    caught_by: str  # the condition of a SIM_CHECK
    in_cluster: bool = False


def with_broken_add(body: str) -> dict[str, str]:
    """Has `body` put the players' inputs into frames. It spoils only those of even size, which leaves out the
    values of the latest-value slot, and no tick's input: the contract has other checks for them."""
    return {
        "ls_frame_builder_add(&room->shard->frame,": "broken_add(room,",
        "static bool take_inputs(": """
            #define ADD(...) ls_frame_builder_add(&room->shard->frame, __VA_ARGS__)
            static struct {
                bool is_set; uint32_t seat, label; size_t size; uint8_t data[LOCKSTEP_INPUT_MAX];
            } held;
            static inline bool add_held(ls_room *room) {
                bool was_set = held.is_set;
                held.is_set = false;
                return !was_set || ADD(held.seat, held.label, (ls_bytes){held.data, held.size});
            }
            static bool broken_add(ls_room *room, uint32_t seat, uint32_t label, ls_bytes data) {
                bool is_even = data.size % 2 == 0 && data.size != 14;
                """ + body + "}\n@",
    }


MUTANTS = [
    Mutant("drop a late input", "src/relay/session/tick.c",
           with_broken_add("""
               return (is_even && label < ls_excess(room->match->frames, 10)) || ADD(seat, label, data);"""),
           "is_none_missing"),
    Mutant("double an input", "src/relay/session/tick.c",
           with_broken_add("""
               static unsigned count;
               return ADD(seat, label, data) && (!is_even || ++count != 100 || ADD(seat, label, data));"""),
           "is_applied_once"),
    Mutant("reorder two inputs", "src/relay/session/tick.c",
           with_broken_add("""
               if (is_even && held.is_set && held.seat == seat) {
                   return ADD(seat, label, data) && add_held(room);
               }
               bool is_added = add_held(room);
               held.is_set = is_even, held.seat = seat, held.label = label, held.size = data.size;
               for (size_t i = 0; i < data.size; i++) held.data[i] = data.data[i];
               return is_added && (is_even || ADD(seat, label, data));""")
           | {"if (!has_memory || !ls_seal_frame(": "add_held(room); @"},
           "is_in_order"),
    Mutant("skip a write of the log", "src/log/commit_log.c",
           {"ls_buffer_clear(replay);": "@ if (match->frames == 100) ls_buffer_clear(&log->block);"},
           "is_on_disk"),
    Mutant("reuse a nonce", "src/relay/session/fanout.c",
           {"static void transmit(ls_member *member) {": """@
               static unsigned count;
               ls_channel *channel = &member->connection->channel;
               channel->last_sent -= channel->last_sent > 0 && ++count == 1000;"""},
           "is_nonce_fresh"),
    Mutant("ignore an input's aim", "src/relay/session/aims.c",
           {"if (input->earliest_frame == 0": "@ || input->earliest_frame % 100 == 0"},
           "was_held_for_its_frame"),
    Mutant("take a wrong guess for right", "src/client/predict/stored_frame.c",
           {"memcmp(a->data, b->data, a->size) != 0": "false"},
           "is_confirmed_state_true"),
    Mutant("compress across a checkpoint", "src/log/commit_log.c",
           {"ls_input_history_clear(&log->history);": ""},
           "!ledger->is_open || ledger->is_tampered_with || "
           "sim_find_recording(world, ledger->id)->state.exists"),
    Mutant("compress across a snapshot", "src/relay/session/upload.c",
           {"ls_input_history_clear(&room->log.history);": ""},
           "player->reason != LOCKSTEP_REASON_PROTOCOL_ERROR"),
    Mutant("let a former owner write", "src/relay/cluster/store.lua",
           {"if is_fenced(match, epoch) or": "if"},
           "has_one_owner", in_cluster=True),
    Mutant("send a frame before the store has it", "src/log/wal.h",
           {" && wal->gate >= barrier.lsn": ""},
           "is_in_the_store", in_cluster=True),
]


def mutate(mutant: Mutant, text: str) -> str:
    for old, new in mutant.edits.items():
        if text.count(old) != 1:
            sys.exit(f"mutants: '{mutant.name}' no longer applies: "
                     f"{mutant.file} has {old!r} {text.count(old)} times")
        text = text.replace(old, new.replace("@", old))
    return text


def run(*command: object, **variables: str) -> subprocess.CompletedProcess[str]:
    environment = {key: value for key, value in os.environ.items() if not key.startswith("SIM_")}
    return subprocess.run([str(word) for word in command], env=environment | variables,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")


def cmake(*arguments: object) -> None:
    result = run("cmake", *arguments)
    if result.returncode != 0:
        sys.exit(f"{result.stdout}mutants: the build failed")


def build_scenarios(copy: Path) -> Path:
    cmake("--build", copy / "build", "--target", "test_sim_random", "--parallel", os.cpu_count() or 1)
    return copy / "build/tests/sim/test_sim_random"


def is_caught(mutant: Mutant, copy: Path) -> bool:
    """Seed by seed, since in one of them another check may trip first over what follows from the fault."""
    path = copy / mutant.file
    original = path.read_text()
    path.write_text(mutate(mutant, original))
    scenarios = build_scenarios(copy)
    path.write_text(original)
    seeds_by_check: dict[str, list[int]] = {}
    seed = 0
    while seed < (SEEDS if mutant.caught_by in seeds_by_check else SEEDS_MAX):
        seed += 1
        result = run(scenarios, SIM_SEED=str(seed), SIM_CLUSTER=str(int(mutant.in_cluster)))
        if failure := re.search(r" s: expected (.*)", result.stdout):
            seeds_by_check.setdefault(failure[1], []).append(seed)
    seeds = seeds_by_check.pop(mutant.caught_by, [])
    print(f"{mutant.name}: {'caught' if seeds else 'NOT CAUGHT'} by {mutant.caught_by}, in {len(seeds)} of "
          f"{seed} seeds; other checks failed in {sum(map(len, seeds_by_check.values()))}", flush=True)
    return bool(seeds)


def main() -> int:
    for mutant in MUTANTS:  # before the long build
        mutate(mutant, (ROOT / mutant.file).read_text())
    with tempfile.TemporaryDirectory(prefix="lockstep-mutants-") as folder:
        copy = Path(folder) / "source"
        shutil.copytree(ROOT, copy, symlinks=True,
                        ignore=shutil.ignore_patterns(".git", "build", "build-*", "node_modules", "state"))
        cmake("-S", copy, "-B", copy / "build", "-G", "Ninja", "-DLOCKSTEP_TESTS=ON", *sys.argv[1:])
        for in_cluster in "01":
            sound = run(build_scenarios(copy), SIM_SEEDS=str(SEEDS), SIM_CLUSTER=in_cluster)
            if sound.returncode != 0:
                sys.exit(f"{sound.stdout}mutants: the scenarios fail with nothing broken")
        print(f"the sound relay passes {SEEDS} seeds", flush=True)
        return 0 if all([is_caught(mutant, copy) for mutant in MUTANTS]) else 1


if __name__ == "__main__":
    sys.exit(main())
