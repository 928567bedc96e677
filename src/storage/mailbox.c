#include "storage/mailbox.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/numbers.h"
#include "storage/thread.h"

static void on_readable(uv_poll_t *poll, int status, int events) {
    (void)status;
    (void)events;
    ls_mailbox_deliver(LS_OWNER(poll, ls_mailbox, poll));
}

int ls_mailbox_open(ls_mailbox *mailbox, uv_loop_t *loop) {
    ls_list_init(&mailbox->messages);
    int error = uv_mutex_init(&mailbox->lock);
    if (error) {
        return error;
    }
    mailbox->descriptor = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    mailbox->is_open = mailbox->descriptor >= 0;
    error = mailbox->is_open ? 0 : uv_translate_sys_error(errno);
    if (!error && loop) {
        error = ls_loop_watch(loop, &mailbox->poll, mailbox->descriptor, on_readable);
        uv_unref((uv_handle_t *)&mailbox->poll);
    }
    return error;
}

void ls_mailbox_close(ls_mailbox *mailbox) {
    if (mailbox->is_open) {
        mailbox->is_open = false;
        close(mailbox->descriptor);
        uv_mutex_destroy(&mailbox->lock);
    }
}

void ls_mailbox_post(ls_mailbox *mailbox, ls_message *message) {
    uv_mutex_lock(&mailbox->lock);
    ls_list_append(&mailbox->messages, &message->node);
    bool must_signal = !mailbox->is_signalled;
    mailbox->is_signalled = true;
    uv_mutex_unlock(&mailbox->lock);
    /* Write after unlocking. Otherwise the owner would wake up only to wait for the lock. */
    if (must_signal) {
        eventfd_write(mailbox->descriptor, 1);
    }
}

bool ls_mailbox_deliver(ls_mailbox *mailbox) {
    ls_list taken;
    ls_list_init(&taken);
    uv_mutex_lock(&mailbox->lock);
    /* If the read fails, the poster has yet to write. is_signalled then stays set, so that the next call
     * reads that write. */
    mailbox->is_signalled = mailbox->is_signalled && eventfd_read(mailbox->descriptor, &(eventfd_t){0}) != 0;
    ls_list_move_all(&mailbox->messages, &taken);
    uv_mutex_unlock(&mailbox->lock);
    bool had_messages = !ls_list_empty(&taken);
    while (!ls_list_empty(&taken)) {
        ls_message *message = LS_OWNER(taken.next, ls_message, node);
        ls_list_remove(&message->node);
        message->deliver(message);
    }
    return had_messages;
}

bool ls_mailbox_wait(ls_mailbox *mailbox, uint64_t deadline_ns) {
    while (!ls_mailbox_deliver(mailbox)) {
        uint64_t left_ns = ls_min(ls_excess(deadline_ns, uv_hrtime()), LS_HOUR);
        if (left_ns == 0) {
            return false;
        }
        poll(&(struct pollfd){.fd = mailbox->descriptor, .events = POLLIN}, 1, (int)(left_ns / LS_MS) + 1);
    }
    return true;
}

void ls_mailbox_hold(ls_mailbox *mailbox) {
    if (mailbox->holds++ == 0 && mailbox->poll.loop) {
        uv_ref((uv_handle_t *)&mailbox->poll);
    }
}

void ls_mailbox_release(ls_mailbox *mailbox) {
    if (--mailbox->holds == 0 && mailbox->poll.loop) {
        uv_unref((uv_handle_t *)&mailbox->poll);
    }
}
