/* lockstepctl replay info, dump and verify. Each reads the file once, so it may be a pipe. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "ctl/command.h"
#include "ctl/frame_json.h"
#include "match/frame.h"
#include "summary/summary.h"

enum {
    AS_JSON
};

static const ls_option info_options[] = {
    [AS_JSON] = {"json", NULL, "print one JSON object", false},
};

typedef int (*reading)(ls_replay_reader *reader, const ls_invocation *arguments);

static int out_of_memory(void) {
    ls_say("%s", lockstep_status_text(LOCKSTEP_ERROR_MEMORY));
    return EXIT_FAILURE;
}

static int cannot_read(const char *path, lockstep_status status) {
    ls_say("cannot read \"%s\": %s", path,
           status == LOCKSTEP_ERROR_FILE ? strerror(errno) : lockstep_status_text(status));
    return EXIT_FAILURE;
}

/* Prints why reading stopped, unless the file was whole. A cut or damaged file still exits with success. */
static int explain_stop(const ls_replay_reader *reader, const char *path) {
    if (reader->state == LS_REPLAY_UNREADABLE) {
        return cannot_read(path, LOCKSTEP_ERROR_FILE);
    }
    if (reader->state == LS_REPLAY_NO_MEMORY) {
        return out_of_memory();
    }
    if (reader->problem) {
        fflush(stdout); /* so that on a terminal this comes last */
        ls_say("\"%s\" is %s at byte %" PRIu64 ", after %u frames: %s", path,
               ls_replay_state_name(reader->state), reader->offset, reader->totals.frames, reader->problem);
    }
    return EXIT_SUCCESS;
}

static int with_replay(const ls_invocation *arguments, reading read_all) {
    ls_replay_reader reader = {0};
    lockstep_status opened = ls_source_open_file(&reader.source, arguments->operand);
    if (opened != LOCKSTEP_OK) {
        return cannot_read(arguments->operand, opened);
    }
    int status = read_all(&reader, arguments);
    ls_replay_close(&reader);
    return ls_finish_output(status);
}

static int print_json(const ls_summary *summary, const ls_replay_reader *reader) {
    json_t *object = ls_summary_json(summary, reader);
    if (!object) {
        return out_of_memory();
    }
    json_dumpf(object, stdout, JSON_COMPACT | JSON_REAL_PRECISION(6));
    putchar('\n');
    json_decref(object);
    return EXIT_SUCCESS;
}

static void load_verdict(ls_summary *summary, const char *path) {
    char name[PATH_MAX];
    const char *suffix = strrchr(path, '.');
    if (suffix && strcmp(suffix, ".lsr") == 0) {
        snprintf(name, sizeof name, "%.*s", (int)(suffix - path), path);
        ls_summary_load_verdict(summary, AT_FDCWD, name);
    }
}

static int describe(ls_replay_reader *reader, const ls_invocation *arguments) {
    ls_summary summary = {0};
    ls_entry entry;
    bool added = true;
    while (added && ls_replay_next(reader, &entry)) {
        added = ls_summary_add(&summary, &entry);
    }
    int status = added ? explain_stop(reader, arguments->operand) : out_of_memory();
    load_verdict(&summary, arguments->operand);
    if (status == EXIT_SUCCESS && arguments->values[AS_JSON]) {
        status = print_json(&summary, reader);
    } else if (status == EXIT_SUCCESS) {
        ls_summary_print(&summary, reader);
    }
    ls_summary_free(&summary);
    return status;
}

static bool print_frame(ls_frame_reader *frames, ls_buffer *line, ls_bytes body) {
    ls_buffer_clear(line);
    if (ls_frame_reader_next(frames, body) != LOCKSTEP_REASON_NONE ||
        !ls_frame_json_append(line, &frames->frame)) {
        return false;
    }
    fwrite(line->data, 1, line->size, stdout);
    return true;
}

static int dump(ls_replay_reader *reader, const ls_invocation *arguments) {
    ls_frame_reader frames = {0};
    ls_buffer line = {0};
    ls_entry entry;
    bool printed = true;
    while (printed && !ferror(stdout) && ls_replay_next(reader, &entry)) {
        printed = entry.kind != LS_RECORD(FRAME) || print_frame(&frames, &line, entry.body);
    }
    int status = printed ? explain_stop(reader, arguments->operand) : out_of_memory();
    ls_frame_reader_free(&frames);
    ls_buffer_free(&line);
    return status;
}

static int verify(ls_replay_reader *reader, const ls_invocation *arguments) {
    ls_entry entry;
    while (ls_replay_next(reader, &entry)) {
    }
    if (reader->state != LS_REPLAY_WHOLE) {
        explain_stop(reader, arguments->operand);
        return EXIT_FAILURE;
    }
    printf("whole: %u frames in %" PRIu64 " bytes\n", reader->totals.frames, reader->offset);
    return EXIT_SUCCESS;
}

static int run_info(const ls_invocation *arguments) {
    return with_replay(arguments, describe);
}

static int run_dump(const ls_invocation *arguments) {
    return with_replay(arguments, dump);
}

static int run_verify(const ls_invocation *arguments) {
    return with_replay(arguments, verify);
}

const ls_command ls_replay_info_command = {
    .name = "replay info",
    .operand = "FILE",
    .summary = "describe a recorded match",
    .description =
        "Prints a replay's settings, roster, links, desyncs and outcome, and the verdict if one is beside\n"
        "it. Of a cut or damaged file it describes the good part, says so, and exits 0.",
    .options = info_options,
    .option_count = LS_COUNT(info_options),
    .run = run_info,
};

const ls_command ls_replay_dump_command = {
    .name = "replay dump",
    .operand = "FILE",
    .summary = "print a recorded match's frames",
    .description =
        "Prints each frame as the line of JSON that connect prints. Of a cut or damaged file it prints\n"
        "the good part, says so on standard error, and exits 0.",
    .run = run_dump,
};

const ls_command ls_replay_verify_command = {
    .name = "replay verify",
    .operand = "FILE",
    .summary = "check that a replay is whole",
    .description =
        "Checks every checksum, and that the records agree with each other. Exits 0 if the file holds a\n"
        "match to its end, and otherwise 1, saying where it is cut or damaged.",
    .run = run_verify,
};
