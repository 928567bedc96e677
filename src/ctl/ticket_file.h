/* The file in which `connect` keeps its resume ticket. Each says why when it fails. */
#ifndef LS_CTL_TICKET_FILE_H
#define LS_CTL_TICKET_FILE_H

#include <lockstep/client.h>

/* A missing or empty file gives empty text. */
bool ls_ticket_file_read(const char *path, char ticket[LOCKSTEP_TICKET_SIZE]);

/* Readable by its owner alone, and whole or not at all. */
bool ls_ticket_file_write(const char *path, const lockstep_client *client);

/* Removes the file if the close means that its ticket will never admit again. */
void ls_ticket_file_retire(const char *path, lockstep_reason reason);

#endif
