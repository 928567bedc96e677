#include "storage/thread.h"

#include <pthread.h>
#include <signal.h>

int ls_thread_start(uv_thread_t *thread, const char *name, uv_thread_cb run, void *argument) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int error = uv_thread_create(thread, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!error) {
        pthread_setname_np(*thread, name);
    }
    return error;
}

int ls_loop_watch(uv_loop_t *loop, uv_poll_t *poll, int descriptor, uv_poll_cb on_readable) {
    int error = uv_poll_init(loop, poll, descriptor);
    return error ? error : uv_poll_start(poll, UV_READABLE, on_readable);
}

static void close_handle(uv_handle_t *handle, void *unused) {
    (void)unused;
    if (!uv_is_closing(handle)) {
        uv_close(handle, NULL);
    }
}

void ls_loop_close(uv_loop_t *loop) {
    uv_walk(loop, close_handle, NULL);
    uv_run(loop, UV_RUN_DEFAULT);
    uv_loop_close(loop);
}
