/* A replay file, for the reader, the summary and the replay client, which must agree. */
#include <lockstep/replay.h>
#include <stdlib.h>

#include "fuzz/fuzz.h"
#include "fuzz/mutate.h"
#include "summary/summary.h"

static void check_summary(const ls_summary *summary, const ls_replay_reader *reader) {
    json_t *json = ls_summary_json(summary, reader);
    char *text = json_dumps(json, 0);
    FUZZ_CHECK(text);
    free(text);
    json_decref(json);

    FILE *terminal = stdout;
    size_t size = 0;
    stdout = open_memstream(&text, &size);
    FUZZ_CHECK(stdout);
    ls_summary_print(summary, reader);
    fclose(stdout);
    stdout = terminal;
    fuzz_check_printable(text);
    free(text);
}

/* Returns the frames. */
static uint32_t summarise(ls_bytes file) {
    ls_replay_reader reader = {0};
    ls_summary summary = {0};
    if (ls_source_open_memory(&reader.source, file) != LOCKSTEP_OK) {
        return 0;
    }
    for (ls_entry entry; ls_replay_next(&reader, &entry);) {
        FUZZ_CHECK(ls_summary_add(&summary, &entry));
    }
    check_summary(&summary, &reader);
    uint32_t frames = summary.frames;
    ls_summary_free(&summary);
    ls_replay_close(&reader);
    return frames;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint8_t *file = fuzz_mend_file((ls_bytes){data, size});
    uint32_t frames = summarise((ls_bytes){file, size});
    lockstep_client *client = NULL;
    if (lockstep_replay_open_memory(file, size, &client) == LOCKSTEP_OK) {
        FUZZ_CHECK(lockstep_replay_get_info(client)->frames == frames);
        for (uint32_t frame = 0; frame < frames; frame++) {
            const lockstep_recorded_hash *hashes = NULL;
            uint32_t count = lockstep_replay_hashes(client, frame, &hashes);
            fuzz_read(hashes, count * sizeof *hashes);
        }
        fuzz_play(client, 0);
        lockstep_client_destroy(client);
    }
    free(file);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t size_max, unsigned seed) {
    return fuzz_mutate(fuzz_mutate_file, data, size, size_max, seed);
}
