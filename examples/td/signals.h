/* Turns the signals that ask a program to end into a flag, so that it can say goodbye to the server first. */
#ifndef TD_SIGNALS_H
#define TD_SIGNALS_H

void td_catch_stop_signals(void);

/* The signal that has come, or 0. */
int td_stop_signal(void);

#endif
