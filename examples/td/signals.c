#include "signals.h"

#include <signal.h>
#include <stddef.h>

static volatile sig_atomic_t caught;

static void note(int number) {
    caught = number;
}

void td_catch_stop_signals(void) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        if (signal(numbers[i], note) == SIG_IGN) {
            signal(numbers[i], SIG_IGN); /* as under nohup */
        }
    }
}

int td_stop_signal(void) {
    return caught;
}
