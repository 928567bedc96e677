#ifndef LS_BASE_FILE_H
#define LS_BASE_FILE_H

#include <stdio.h>

/* fopen(), but that on Windows too the path may be UTF-8. One that is not is taken in the ANSI code page, as
 * argv has it. */
FILE *ls_fopen(const char *path, const char *mode);

#endif
