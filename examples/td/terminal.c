#include "terminal.h"

#include <errno.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

/* The alternate screen, with no cursor and no wrapping; and back. */
static const char ENTER[] = "\033[?1049h\033[?25l\033[?7l";
static const char LEAVE[] = "\033[0m\033[?7h\033[?25h\033[?1049l";

/* Signal handlers need these. */
static struct termios original;
static volatile sig_atomic_t is_open;
static volatile sig_atomic_t is_stale;

static void switch_to(const struct termios *mode, const char *sequence) {
    tcsetattr(STDIN_FILENO, TCSANOW, mode);
    ssize_t written = write(STDOUT_FILENO, sequence, strlen(sequence));
    (void)written; /* it fails only if the terminal is gone */
}

static void enter(void) {
    struct termios raw = original;
    raw.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    raw.c_iflag &= ~(tcflag_t)IXON; /* Ctrl-S would freeze the loop, and so drop the connection */
    raw.c_cc[VMIN] = 1;
    raw.c_cc[VTIME] = 0;
    switch_to(&raw, ENTER);
    is_stale = true;
}

static void on_signal(int number);

static void intercept(int number) {
    sigaction(number, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_NODEFER | SA_RESTART},
              NULL);
}

/* Lets the signal do what it would have done, with the terminal restored. Only Ctrl-Z comes back. */
static void on_signal(int number) {
    int saved_errno = errno;
    if (is_open) {
        switch_to(&original, LEAVE);
    }
    signal(number, SIG_DFL);
    raise(number);
    intercept(number);
    if (is_open) {
        enter();
    }
    errno = saved_errno;
}

bool td_terminal_check(void) {
    if (tcgetattr(STDIN_FILENO, &original) != 0 || !isatty(STDOUT_FILENO)) {
        fputs("lockstep-td: standard input and output must be a terminal; bot and verify need none\n",
              stderr);
        return false;
    }
    if (!setlocale(LC_CTYPE, "C.UTF-8")) {
        setlocale(LC_CTYPE, "");
    }
    return true;
}

void td_terminal_open(void) {
    static char buffer[64 * 1024]; /* a picture leaves in one write, so that it does not tear */
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction now;
        bool is_harmless = number == SIGCHLD || number == SIGCONT || number == SIGURG || number == SIGWINCH ||
                           number == SIGTTIN || number == SIGTTOU;
        if (!is_harmless && sigaction(number, NULL, &now) == 0 && now.sa_handler == SIG_DFL) {
            intercept(number);
        }
    }
    is_open = true;
    enter();
}

void td_terminal_close(void) {
    tcflush(STDIN_FILENO, TCIFLUSH); /* keys meant for the game must not reach the shell */
    switch_to(&original, LEAVE);
    is_open = false;
}

int td_terminal_key(void) {
    static enum {
        PLAIN,
        ESCAPE,
        SEQUENCE
    } state; /* an arrow's bytes may arrive apart */
    while (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 0) > 0) {
        unsigned char byte;
        if (read(STDIN_FILENO, &byte, 1) != 1) {
            return TD_KEY_GONE;
        }
        if (byte == '\033') {
            state = ESCAPE;
        } else if (state == ESCAPE && (byte == '[' || byte == 'O')) {
            state = SEQUENCE;
        } else if (state != SEQUENCE) {
            state = PLAIN;
            return byte;
        } else if (byte >= '@') {
            state = PLAIN;
            if (byte >= 'A' && byte <= 'D') {
                return TD_KEY_UP + (byte - 'A');
            }
        }
    }
    return 0;
}

static bool is_same(td_cell a, td_cell b) {
    return a.glyph == b.glyph && a.ink == b.ink && a.paper == b.paper;
}

static void show_row(const td_cell *cells, td_cell *shown, int left, int line) {
    const td_cell *last = NULL; /* sent just before the cursor */
    for (int column = 0; column < TD_COLUMNS; column++) {
        const td_cell *cell = &cells[column];
        if (is_same(*cell, shown[column]) || !cell->glyph) {
            last = NULL;
        } else {
            if (!last) {
                printf("\033[%d;%dH", line, left + column);
            }
            if (!last || last->ink != cell->ink || last->paper != cell->paper) {
                printf("\033[38;5;%d;48;5;%dm", cell->ink, cell->paper);
            }
            printf("%lc", (wint_t)cell->glyph);
            last = cell;
        }
        shown[column] = *cell;
    }
}

void td_terminal_show(const td_picture *picture) {
    static td_picture shown;
    static struct winsize last_size;
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0) {
        size = (struct winsize){.ws_row = TD_ROWS, .ws_col = TD_COLUMNS};
    }
    bool fits = size.ws_col >= TD_COLUMNS && size.ws_row >= TD_ROWS;
    if (is_stale || size.ws_col != last_size.ws_col || size.ws_row != last_size.ws_row) {
        is_stale = false;
        last_size = size;
        memset(&shown, 0, sizeof shown);
        printf("\033[38;5;252;48;5;%dm\033[2J\033[H", picture->cells[0][0].paper);
        if (!fits) {
            printf("Enlarge the window to %d by %d.", TD_COLUMNS, TD_ROWS);
        }
    }
    for (int row = 0; fits && row < TD_ROWS; row++) {
        show_row(picture->cells[row], shown.cells[row], 1 + (size.ws_col - TD_COLUMNS) / 2,
                 1 + (size.ws_row - TD_ROWS) / 2 + row);
    }
    fflush(stdout);
}

/* Takes one character from *text, and returns its width. */
static int take_glyph(const char **text, wchar_t *glyph) {
    int size = (int)mbrtowc(glyph, *text, strlen(*text), &(mbstate_t){0});
    *text += size > 0 ? size : 1;
    if (size <= 0 || wcwidth(*glyph) < 0) {
        *glyph = L'?';
    }
    return wcwidth(*glyph);
}

int td_put(td_picture *picture, int column, int row, int end, uint8_t ink, const char *text) {
    while (*text && row >= 0 && row < TD_ROWS) {
        wchar_t glyph;
        int width = take_glyph(&text, &glyph);
        if (column < 0 || column + width > end || column + width > TD_COLUMNS) {
            break;
        }
        for (int i = 0; i < width; i++) {
            td_cell *cell = &picture->cells[row][column++];
            *cell = (td_cell){i == 0 ? glyph : 0, ink, cell->paper};
        }
    }
    return column;
}

int td_text_width(const char *text) {
    int width = 0;
    for (wchar_t glyph; *text;) {
        width += take_glyph(&text, &glyph);
    }
    return width;
}
