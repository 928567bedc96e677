#include <stdlib.h>
#include <string.h>

#include "config/values.h"

static void print_value(const ls_key *key, const uint8_t *base, FILE *out) {
    if (key->capacity == 0) {
        key->type->print(key, base + key->offset, out);
        return;
    }
    size_t count = 0;
    memcpy(&count, base + key->count_offset, sizeof count);
    fputc('[', out);
    for (size_t i = 0; i < count; i++) {
        fputs(i > 0 ? ", " : "", out);
        key->type->print(key, base + key->offset + i * key->size, out);
    }
    fputc(']', out);
}

/* Prints the sections that `path` enters and `previous` was not in, and then the key's own name. */
static void print_names(const char *path, const char *previous, bool in_room, FILE *out) {
    int indent = in_room ? 4 : 0;
    bool starts_room = in_room && !previous[0];
    for (const char *name = path;; indent += 2) {
        int size = (int)ls_key_name_size(name);
        bool last = name[size] == '\0';
        if (last || strncmp(path, previous, (size_t)(name - path + size + 1)) != 0) {
            fprintf(out, "%*s%.*s:%s", indent, starts_room ? "- " : "", size, name, last ? " " : "\n");
            starts_room = false;
        }
        if (last) {
            return;
        }
        name += size + 1;
    }
}

static void print_keys(const void *base, bool in_room, FILE *out) {
    const char *previous = "";
    for (const ls_key *key = ls_keys; key < ls_keys + ls_key_count; key++) {
        if (ls_key_in_section(key, LS_ROOM_SECTION) == in_room) {
            const char *path = key->path + (in_room ? strlen(LS_ROOM_SECTION) : 0);
            print_names(path, previous, in_room, out);
            print_value(key, base, out);
            fputc('\n', out);
            previous = path;
        }
    }
}

void ls_config_print(const ls_config *config, FILE *out) {
    print_keys(config, false, out);
    fputs("rooms:\n", out);
    for (size_t i = 0; i < config->relay.room_count; i++) {
        print_keys(&config->relay.rooms[i], true, out);
    }
}

/* For the caller to free. NULL if out of memory. */
static char *printed_value(const ls_key *key, const ls_config *config) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (out) {
        print_value(key, (const uint8_t *)config, out);
        fclose(out);
    }
    return text;
}

/* Compares the printed values. Each value has one spelling, whereas equal fields may differ in unused
 * bytes. */
bool ls_config_can_follow(const ls_config *running, const ls_config *next, ls_config_error *error) {
    error->text[0] = '\0';
    for (const ls_key *key = ls_keys; key < ls_keys + ls_key_count; key++) {
        if (!key->needs_restart) {
            continue;
        }
        char *old = printed_value(key, running);
        char *new = printed_value(key, next);
        if (!old || !new) {
            snprintf(error->text, sizeof error->text, "out of memory");
        } else if (strcmp(old, new) != 0) {
            ls_append(error->text, sizeof error->text, "%s%s: changing it from %s to %s needs a restart",
                      error->text[0] ? "\n" : "", key->path, old, new);
        }
        free(old);
        free(new);
    }
    if (!running->admin_tls.key_file[0] != !next->admin_tls.key_file[0]) {
        ls_append(error->text, sizeof error->text, "%sadmin: turning TLS on or off needs a restart",
                  error->text[0] ? "\n" : "");
    }
    const ls_redis_url *redis = &running->cluster.redis;
    if (strcmp(redis->user, next->cluster.redis.user) != 0 ||
        strcmp(redis->password, next->cluster.redis.password) != 0) {
        ls_append(error->text, sizeof error->text,
                  "%scluster.redis: changing its user or password needs a restart",
                  error->text[0] ? "\n" : "");
    }
    return !error->text[0];
}
