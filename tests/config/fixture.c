#include "fixture.h"

#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char scratch[LS_PATH_SIZE];
static ls_config loaded;
static ls_config_error error;

int enter_scratch(void **state) {
    (void)state;
    const char *parent = getenv("TMPDIR");
    snprintf(scratch, sizeof scratch, "%s/lockstep-config-XXXXXX", parent && *parent ? parent : "/tmp");
    return mkdtemp(scratch) && chdir(scratch) == 0 && getcwd(scratch, sizeof scratch) ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

int leave_scratch(void **state) {
    (void)state;
    ls_config_free(&loaded);
    return chdir("/") == 0 ? nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS) : -1;
}

const char *scratch_path(const char *name) {
    static char path[2 * LS_PATH_SIZE];
    snprintf(path, sizeof path, "%s/%s", scratch, name);
    return path;
}

void write_bytes(const char *path, const void *data, size_t size) {
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(data, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

void write_text(const char *path, const char *text) {
    write_bytes(path, text, strlen(text));
}

const ls_config *load_path(const char *path) {
    ls_config_free(&loaded);
    if (!ls_config_load(path, &loaded, &error)) {
        fail_msg("%s", error.text);
    }
    return &loaded;
}

const ls_config *load(const char *text) {
    write_text(CONFIG_FILE, text);
    return load_path(CONFIG_FILE);
}

const char *refusal_of_path(const char *path) {
    ls_config_free(&loaded);
    assert_false(ls_config_load(path, &loaded, &error));
    assert_null(loaded.relay.rooms);
    return error.text;
}

const char *refusal(const char *text) {
    write_text(CONFIG_FILE, text);
    return refusal_of_path(CONFIG_FILE);
}

char *printed(const ls_config *config) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    assert_non_null(out);
    ls_config_print(config, out);
    assert_int_equal(fclose(out), 0);
    return text;
}

void assert_contains(const char *text, const char *part) {
    if (!strstr(text, part)) {
        fail_msg("<%s> is not in <%.600s>", part, text);
    }
}

void assert_mistake(const char *text, const char *start, const char *part) {
    const char *message = refusal(text);
    char expected[512];
    snprintf(expected, sizeof expected, CONFIG_FILE ":%s", start);
    if (strncmp(message, expected, strlen(expected)) != 0 || strchr(message, '\n')) {
        fail_msg("wanted one line that starts with <%s>, got <%s>", expected, message);
    }
    assert_contains(message, part);
}
