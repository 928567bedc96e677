/* A ticket kept in a file, with which a later process takes its seat back. */
#ifndef TD_TICKET_H
#define TD_TICKET_H

#include <lockstep/client.h>

/* A missing file gives "". On failure it has said why on standard error. */
bool td_ticket_read(const char *path, char ticket[LOCKSTEP_TICKET_SIZE]);

/* On failure errno says why. */
bool td_ticket_write(const char *path, const lockstep_client *client);

/* Deletes the file if a close for this reason leaves no seat to come back to. */
void td_ticket_retire(const char *path, lockstep_reason reason);

#endif
