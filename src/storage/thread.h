/* Starts the daemon's threads, and sets up and closes their libuv loops. */
#ifndef LS_STORAGE_THREAD_H
#define LS_STORAGE_THREAD_H

#include <uv.h>

/* Starts a thread that takes no signals, which leaves them all to the main one. `name` shows in top and has
 * up to 15 bytes. Returns 0 or a libuv error. */
int ls_thread_start(uv_thread_t *thread, const char *name, uv_thread_cb run, void *argument);

/* Has the loop call `on_readable` while the descriptor is readable. Returns 0 or a libuv error. */
int ls_loop_watch(uv_loop_t *loop, uv_poll_t *poll, int descriptor, uv_poll_cb on_readable);

/* Closes the loop's remaining handles, and the loop. Blocks until the loop's requests have finished. */
void ls_loop_close(uv_loop_t *loop);

#endif
