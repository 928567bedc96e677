/* The config file. One that is refused must be explained, and one that loads must print as itself. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "config/config.h"
#include "fuzz/fuzz.h"

/* The config as printed, to be freed; NULL if it was refused. */
static char *load(ls_bytes text) {
    static ls_config config;
    ls_config_error error;
    char path[32];
    int file = memfd_create("config", 0);
    FUZZ_CHECK(file >= 0 && write(file, text.data, text.size) == (ssize_t)text.size);
    snprintf(path, sizeof path, "/dev/fd/%d", file);
    bool is_loaded = ls_config_load(path, &config, &error);
    close(file);
    if (!is_loaded) {
        FUZZ_CHECK(error.text[0]);
        fuzz_check_printable(error.text);
        return NULL;
    }
    char *printed = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&printed, &size);
    FUZZ_CHECK(out);
    ls_config_print(&config, out);
    fclose(out);
    FUZZ_CHECK(ls_config_can_follow(&config, &config, &error));
    ls_config_free(&config);
    return printed;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *printed = load((ls_bytes){data, size});
    if (printed) {
        char *again = load(fuzz_text(printed));
        FUZZ_CHECK(again && strcmp(printed, again) == 0);
        free(again);
    }
    free(printed);
    return 0;
}
