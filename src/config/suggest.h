/* What someone who wrote an unknown key may have meant. */
#ifndef LS_CONFIG_SUGGEST_H
#define LS_CONFIG_SUGGEST_H

#include "config/report.h"

/* Advice for a name that `section` does not have: where it belongs, the nearest name, or all of them. */
void ls_suggest(const char *section, const char *name, char advice[LS_MESSAGE_SIZE]);

#endif
