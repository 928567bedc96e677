/* Preloaded into a daemon, this keeps the bytes that it has allocated in the file $SOAK_HEAP_FILE. RssAnon
 * cannot show that memory was freed, because glibc keeps the pages of each thread's highest peak. */
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void *report(void *path) {
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    for (;;) {
        struct mallinfo2 heap = mallinfo2();
        char text[32];
        int size = snprintf(text, sizeof text, "%20zu", heap.uordblks + heap.hblkhd);
        if (pwrite(file, text, (size_t)size, 0) != size) {
            abort();
        }
        sleep(1);
    }
    return NULL;
}

__attribute__((constructor)) static void start(void) {
    char *path = getenv("SOAK_HEAP_FILE");
    unsetenv("SOAK_HEAP_FILE"); /* or a verifier's launcher would report too */
    sigset_t all;
    sigset_t before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before); /* the daemon's signals are not for this thread */
    if (path && pthread_create(&thread, NULL, report, path) != 0) {
        abort();
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}
