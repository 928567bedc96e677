/* A config file as clean text, however an editor saved it. */
#ifndef LS_CONFIG_SOURCE_H
#define LS_CONFIG_SOURCE_H

#include "config/report.h"

/* Returns terminated UTF-8 with \n line ends and no byte-order mark, for the caller to free, or NULL. */
char *ls_source_read(const char *path, ls_report *report);

#endif
