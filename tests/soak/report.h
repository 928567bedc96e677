/* What the soak's players tell soak.py: named figures at the end, or the first failure. */
#ifndef TESTS_SOAK_REPORT_H
#define TESTS_SOAK_REPORT_H

#include <stdint.h>

_Noreturn void soak_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The figure of this name, which starts at 0. The name is not copied. */
uint64_t *soak_figure(const char *name);

/* As one JSON object. */
void soak_print_figures(void);

#endif
