#include <errno.h>

#include "base/numbers.h"
#include "base/seeded.h"
#include "log/sample.h"
#include "testing.h"

typedef struct reading {
    lockstep_status opened;
    ls_replay_state state;
    uint32_t frames;
    uint64_t offset;
    size_t memory;
} reading;

static reading read_to_stop(ls_replay_reader *reader, lockstep_status opened) {
    ls_entry entry;
    while (opened == LOCKSTEP_OK && ls_replay_next(reader, &entry)) {
    }
    reading result = {opened, reader->state, reader->totals.frames, reader->offset,
                      reader->source.block.capacity + reader->arena.capacity};
    ls_replay_close(reader);
    return result;
}

/* From a file, and demands the same from memory. */
static reading read_bytes(const uint8_t *data, size_t size) {
    ls_replay_reader first = {0};
    ls_replay_reader second = {0};
    scratch_path path = scratch_file(data, size);
    reading from_file = read_to_stop(&first, ls_source_open_file(&first.source, path.text));
    reading from_memory =
        read_to_stop(&second, ls_source_open_memory(&second.source, (ls_bytes){data, size}));
    remove(path.text);
    assert_int_equal(from_file.opened, from_memory.opened);
    assert_int_equal(from_file.state, from_memory.state);
    assert_int_equal(from_file.frames, from_memory.frames);
    assert_int_equal(from_file.offset, from_memory.offset);
    return from_file;
}

static void assert_stops_before(const sample *replay, reading result, size_t fault) {
    size_t whole = 0;
    while (replay->block_ends[whole] <= fault) {
        whole++;
    }
    assert_int_equal(result.offset, whole ? replay->block_ends[whole - 1] : LS_FILE_HEADER_SIZE);
    assert_int_equal(result.frames, whole ? replay->frames_before[whole - 1] : 0);
}

static void a_whole_file_is_read_past_unknown_records(void **state) {
    (void)state;
    sample replay = {0};
    sample_whole(&replay);
    reading result = read_bytes(replay.file.data, replay.file.size);
    assert_int_equal(result.state, LS_REPLAY_WHOLE);
    assert_int_equal(result.frames, SAMPLE_FRAMES);
    assert_int_equal(result.offset, replay.file.size);
    sample_free(&replay);
}

static void every_cut_reads_up_to_the_last_whole_block(void **state) {
    (void)state;
    sample replay = {0};
    sample_whole(&replay);
    for (size_t size = 0; size < replay.file.size; size++) {
        reading result = read_bytes(replay.file.data, size);
        if (size < LS_FILE_HEADER_SIZE) {
            assert_int_equal(result.opened, LOCKSTEP_ERROR_NOT_A_REPLAY);
        } else {
            assert_int_equal(result.state, LS_REPLAY_CUT);
            assert_stops_before(&replay, result, size);
        }
    }
    sample_free(&replay);
}

static void damage_to_any_byte_stops_the_reading_at_its_block(void **state) {
    (void)state;
    sample replay = {0};
    uint64_t seed = 1;
    sample_whole(&replay);
    for (size_t at = LS_FILE_HEADER_SIZE; at < replay.file.size; at++) {
        uint8_t flips = (uint8_t)(1 + seeded_below(&seed, 255));
        replay.file.data[at] ^= flips;
        reading result = read_bytes(replay.file.data, replay.file.size);
        replay.file.data[at] ^= flips;
        bool is_in_size = at < result.offset + 4; /* a size that points past the end looks like a cut */
        assert_true(result.state == LS_REPLAY_DAMAGED || (is_in_size && result.state == LS_REPLAY_CUT));
        assert_stops_before(&replay, result, at);
        assert_true(result.memory < 256 * LS_KIB);
    }
    sample_free(&replay);
}

static void other_files_and_later_versions_are_refused_by_name(void **state) {
    (void)state;
    sample replay = {0};
    ls_source source;
    sample_whole(&replay);
    replay.file.data[LS_FILE_HEADER_SIZE - 1] = 3;
    assert_int_equal(read_bytes(replay.file.data, replay.file.size).opened, LOCKSTEP_ERROR_REPLAY_VERSION);
    replay.file.data[3] = 'S';
    assert_int_equal(read_bytes(replay.file.data, replay.file.size).opened, LOCKSTEP_ERROR_NOT_A_REPLAY);
    assert_int_equal(ls_source_open_file(&source, SOURCE_DIR "/no such file"), LOCKSTEP_ERROR_FILE);
    assert_int_equal(errno, ENOENT);
    assert_int_equal(ls_source_open_file(&source, SOURCE_DIR), LOCKSTEP_ERROR_FILE);
    assert_int_equal(errno, EISDIR);
    sample_free(&replay);
}

enum {
    CONTRADICTIONS = 8
};

static void add_contradiction(sample *replay, int which) {
    ls_pb_desync desync = LS_PB_INIT(DESYNC);
    desync.frame = 1;
    switch (which) {
    case 0:
        sample_add_frame(replay, 2, 1);
        break;
    case 1:
        sample_add_end(replay, 2);
        break;
    case 2:
        sample_add_hash(replay, 1, 0, 0);
        break;
    case 3:
        sample_add_hash(replay, 0, 2, 0);
        break;
    case 4:
        sample_add(replay, LS_RECORD(DESYNC), &desync.base);
        break;
    case 5:
        sample_add(replay, LS_RECORD(START), &desync.base);
        break;
    case 6:
        assert_true(ls_buffer_append(&replay->records, "\x0a\x7f", 2));
        break;
    default:
        sample_add_end(replay, 1);
        sample_add_frame(replay, 0, 1);
    }
}

static void records_that_contradict_the_match_are_damage_despite_their_checksum(void **state) {
    (void)state;
    for (int which = 0; which < CONTRADICTIONS; which++) {
        sample replay = {0};
        sample_begin(&replay);
        sample_add_frame(&replay, 0, 1);
        add_contradiction(&replay, which);
        sample_close_block(&replay);
        reading result = read_bytes(replay.file.data, replay.file.size);
        assert_int_equal(result.state, LS_REPLAY_DAMAGED);
        assert_int_equal(result.frames, 1);
        assert_in_range(result.offset, replay.block_ends[0] + 5, replay.file.size - 5);
        sample_free(&replay);
    }
}

static void memory_does_not_grow_with_the_file(void **state) {
    (void)state;
    sample replay = {0};
    sample_begin(&replay);
    while (replay.frames < 4000) {
        sample_add_frame(&replay, 0, 1000);
        sample_close_block(&replay);
    }
    reading result = read_bytes(replay.file.data, replay.file.size);
    assert_int_equal(result.frames, 4000);
    assert_true(result.memory < 256 * LS_KIB);
    sample_free(&replay);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_whole_file_is_read_past_unknown_records),
        cmocka_unit_test(every_cut_reads_up_to_the_last_whole_block),
        cmocka_unit_test(damage_to_any_byte_stops_the_reading_at_its_block),
        cmocka_unit_test(other_files_and_later_versions_are_refused_by_name),
        cmocka_unit_test(records_that_contradict_the_match_are_damage_despite_their_checksum),
        cmocka_unit_test(memory_does_not_grow_with_the_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
