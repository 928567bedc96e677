#include "report.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FIGURES_MAX 64

static struct {
    const char *name;
    uint64_t value;
} figures[FIGURES_MAX];

void soak_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    exit(EXIT_FAILURE);
}

uint64_t *soak_figure(const char *name) {
    for (size_t i = 0; i < FIGURES_MAX; i++) {
        if (!figures[i].name || strcmp(figures[i].name, name) == 0) {
            figures[i].name = name;
            return &figures[i].value;
        }
    }
    soak_fail("too many figures");
}

void soak_print_figures(void) {
    for (size_t i = 0; i < FIGURES_MAX && figures[i].name; i++) {
        printf("%c\"%s\":%" PRIu64, i == 0 ? '{' : ',', figures[i].name, figures[i].value);
    }
    puts("}");
}
