/* Whole numbers, durations, sizes and factors as people write them. */
#ifndef LS_CONFIG_UNITS_H
#define LS_CONFIG_UNITS_H

#include "config/config.h"

#define LS_GIB (1024 * LS_MIB)
#define LS_AMOUNT_TEXT_SIZE 48
#define LS_OUT_OF_RANGE "is out of range"

/* Each returns NULL, or what is wrong with the text, such as "has no unit". */
const char *ls_whole_read(const char *text, uint64_t *value);
const char *ls_duration_read(const char *text, uint64_t *duration_ns);
const char *ls_size_read(const char *text, uint64_t *size);
const char *ls_factor_read(const char *text, uint64_t *thousandths);

/* Each gives one spelling for each value, and returns `text`. A duration is cut to whole milliseconds. */
char *ls_whole_format(uint64_t value, char text[LS_AMOUNT_TEXT_SIZE]);
char *ls_duration_format(uint64_t duration_ns, char text[LS_AMOUNT_TEXT_SIZE]);
char *ls_size_format(uint64_t size, char text[LS_AMOUNT_TEXT_SIZE]);
char *ls_factor_format(uint64_t thousandths, char text[LS_AMOUNT_TEXT_SIZE]);

#endif
