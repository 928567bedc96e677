/* A picture of 80 by 24 cells in the middle of an ANSI terminal with UTF-8 and 256 colours, and its keys. */
#ifndef TD_TERMINAL_H
#define TD_TERMINAL_H

#include <stdbool.h>
#include <stdint.h>
#include <wchar.h>

enum {
    TD_COLUMNS = 80,
    TD_ROWS = 24,
    TD_KEY_UP = 256,
    TD_KEY_DOWN,
    TD_KEY_RIGHT,
    TD_KEY_LEFT,
    TD_KEY_GONE /* the terminal has hung up */
};

typedef struct td_cell {
    wchar_t glyph; /* 0 in the second half of a wide one */
    uint8_t ink, paper;
} td_cell;

typedef struct td_picture {
    td_cell cells[TD_ROWS][TD_COLUMNS];
} td_picture;

/* Whether there is a terminal to open. If not, it has said so on standard error. */
bool td_terminal_check(void);

/* From here until the close, a signal that ends or stops the process restores the terminal first. */
void td_terminal_open(void);
void td_terminal_close(void);

/* The next key, as a byte or a TD_KEY_, or 0. It never waits. */
int td_terminal_key(void);

/* Sends the cells that differ from what is on the screen. */
void td_terminal_show(const td_picture *picture);

/* Any UTF-8 is safe to put: control characters show as '?'. It keeps the paper, stops before the column `end`
 * and returns the column after the text. */
int td_put(td_picture *picture, int column, int row, int end, uint8_t ink, const char *text);
int td_text_width(const char *text);

#endif
