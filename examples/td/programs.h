/* The four subcommands. Each returns the exit status. */
#ifndef TD_PROGRAMS_H
#define TD_PROGRAMS_H

#include "session.h"

int td_play(const td_options *options);
int td_replay(const td_options *options);
int td_bot(const td_options *options);
int td_verify(const td_options *options);

#endif
