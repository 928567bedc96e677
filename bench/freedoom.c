#include "freedoom.h"

#include <endian.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FOLDER_VARIABLE "LOCKSTEP_FREEDOOM_DIR"
#define DEBIAN_FOLDER "/usr/share/games/doom"
#define DEMO_HEADER_SIZE 13

typedef struct wad_header {
    char mark[4];
    uint32_t lump_count;
    uint32_t lumps_offset;
} wad_header;

typedef struct lump {
    uint32_t offset;
    uint32_t size;
    char name[8];
} lump;

static const char damaged[] = "it is not a whole WAD file with demos";

static bool read_at(FILE *file, uint64_t offset, void *data, size_t size) {
    return fseeko(file, (off_t)offset, SEEK_SET) == 0 && fread(data, size, 1, file) == 1;
}

/* Returns NULL, or what is wrong. */
static const char *read_demos(FILE *file, ls_buffer *tics) {
    size_t size_before = tics->size;
    wad_header header;
    if (!read_at(file, 0, &header, sizeof header) || memcmp(header.mark, "IWAD", 4) != 0) {
        return damaged;
    }
    for (uint64_t i = 0; i < le32toh(header.lump_count); i++) {
        lump each;
        if (!read_at(file, le32toh(header.lumps_offset) + i * sizeof each, &each, sizeof each)) {
            return damaged;
        }
        if (memcmp(each.name, "DEMO", 4) != 0 || le32toh(each.size) < DEMO_HEADER_SIZE + BENCH_TIC_SIZE) {
            continue;
        }
        size_t size = (size_t)(le32toh(each.size) - DEMO_HEADER_SIZE) / BENCH_TIC_SIZE * BENCH_TIC_SIZE;
        void *added = ls_buffer_grow(tics, size);
        if (!added) {
            return strerror(ENOMEM);
        }
        if (!read_at(file, (uint64_t)le32toh(each.offset) + DEMO_HEADER_SIZE, added, size)) {
            return damaged;
        }
    }
    return tics->size > size_before ? NULL : damaged;
}

static bool read_wad(const char *name, ls_buffer *tics, char problem[BENCH_FREEDOOM_PROBLEM_SIZE]) {
    const char *folder = getenv(FOLDER_VARIABLE);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder && folder[0] ? folder : DEBIAN_FOLDER, name);
    FILE *file = fopen(path, "rbe");
    const char *cause = file ? read_demos(file, tics) : strerror(errno);
    if (file) {
        fclose(file);
    }
    if (cause) {
        snprintf(problem, BENCH_FREEDOOM_PROBLEM_SIZE,
                 "cannot read %.300s: %s; install the package freedoom, or set " FOLDER_VARIABLE
                 " to the folder of its WAD files",
                 path, cause);
    }
    return !cause;
}

bool bench_freedoom_read(ls_buffer *tics, char problem[BENCH_FREEDOOM_PROBLEM_SIZE]) {
    return read_wad("freedoom1.wad", tics, problem) && read_wad("freedoom2.wad", tics, problem);
}
