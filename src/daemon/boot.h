/* STATE_DIR/boot tells whether the matches' files hold all that anyone was sent. Commits reach only the
 * kernel, so they do if that kernel is still running (the file holds its boot id), or if the last stop synced
 * them (it holds LS_BOOT_SYNCED). The calls may block. */
#ifndef LS_DAEMON_BOOT_H
#define LS_DAEMON_BOOT_H

#include "daemon/disk.h"

#define LS_BOOT_SYNCED "synced"
#define LS_BOOT_UNKNOWN "unknown" /* in place of an id, and equal to none */
#define LS_BOOT_WORD_SIZE 64

/* This boot's id. False, and LS_BOOT_UNKNOWN, if /proc does not give it. */
bool ls_boot_id(char id[LS_BOOT_WORD_SIZE]);

bool ls_boot_was_interrupted(ls_disk *disk, const char *id);

/* Returns once the word is on the disk. */
bool ls_boot_write(ls_disk *disk, const char *word);

/* For when the id cannot be written: without the file, matches count as interrupted. */
bool ls_boot_remove(ls_disk *disk);

/* Puts each state, its replay and the spent rooms on the disk. */
bool ls_boot_sync_matches(ls_disk *disk);

#endif
