/* The commands that lockstepctl connect --commands takes on standard input. */
#ifndef LS_CTL_SLASH_H
#define LS_CTL_SLASH_H

#include "ctl/connection.h"

/* Runs a line, given without its slash, or says what is wrong with it. False if it must be offered again. */
bool ls_slash_run(ls_connection *connection, ls_bytes line);

#endif
