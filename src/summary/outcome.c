#include "summary/outcome.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "base/text.h"
#include "summary/show.h"

json_t *ls_json_read(int folder, const char *path) {
    /* Without O_NONBLOCK, a FIFO under this name would hold the thread for ever. */
    int descriptor = openat(folder, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        return NULL;
    }
    FILE *file = fdopen(descriptor, "rb");
    if (!file) {
        close(descriptor);
        return NULL;
    }
    json_t *value = json_loadf(file, JSON_ALLOW_NUL, NULL);
    fclose(file);
    if (!json_is_object(value)) {
        json_decref(value);
        return NULL;
    }
    return value;
}

json_t *ls_outcome_read(int folder, const char *replay_name) {
    char path[PATH_MAX];
    int size = snprintf(path, sizeof path, "%s%s", replay_name, LS_OUTCOME_SUFFIX);
    return size < (int)sizeof path ? ls_json_read(folder, path) : NULL;
}

static void add_culprit(ls_verdict_label *out, const json_t *culprit) {
    ls_seat_label seat;
    ls_quoted name;
    bool has_frame = json_is_integer(json_object_get(culprit, "frame"));
    ls_append(out->text, sizeof out->text, "%s %s",
              ls_label_seat(&seat, (uint32_t)ls_whole_at(culprit, "seat")),
              ls_quote_text(&name, ls_text_in(culprit, "name")));
    if (has_frame) {
        ls_append(out->text, sizeof out->text, " from frame %lld", ls_whole_at(culprit, "frame"));
    }
    if (ls_is_true_at(culprit, "false_result")) {
        ls_append(out->text, sizeof out->text, " %s a false result", has_frame ? "and with" : "with");
    }
}

const char *ls_label_verdict(ls_verdict_label *out, const json_t *verdict) {
    ls_verdict_label raw = {""};
    const json_t *culprits = json_object_get(verdict, "diverged");
    ls_append(raw.text, sizeof raw.text, "%s", ls_text_in(verdict, "status"));
    for (size_t i = 0; i < json_array_size(culprits); i++) {
        ls_append(raw.text, sizeof raw.text, i == 0 ? ": " : ", ");
        add_culprit(&raw, json_array_get(culprits, i));
    }
    if (*ls_text_in(verdict, "failure")) {
        ls_append(raw.text, sizeof raw.text, " (%s): %s", ls_text_in(verdict, "failure"),
                  ls_text_in(verdict, "detail"));
    }
    return ls_text_printable(out->text, sizeof out->text, raw.text);
}
