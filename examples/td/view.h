/* Draws a session. It only reads the state, so floating point and the time of day are safe in here. */
#ifndef TD_VIEW_H
#define TD_VIEW_H

#include "session.h"
#include "terminal.h"

enum {
    TD_FIELD_LEFT = 2,
    TD_FIELD_TOP = 2
};

/* Of the 256 colours. */
extern const uint8_t td_side_colours[TD_SIDES];

/* The whole picture. `cursor` is ignored for those who do not play. */
void td_draw(td_picture *picture, const td_session *session, td_tile cursor);

/* The map, and what is on it at `alpha` of the way from the previous state to the current one. */
void td_draw_field(td_picture *picture, const td_session *session, float alpha, td_tile cursor);

#endif
