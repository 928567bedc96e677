#include "services/admin/peer_link.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "cluster/redis.h"
#include "crypto/noise.h"
#include "daemon/clock.h"
#include "storage/pool.h"

#define LIFE_MS UINT64_C(10000) /* of a message, and so the most that the relays' clocks may differ */
#define POP_WAIT_S "0.2"        /* a stop waits for this */
#define QUEUED_MAX 1024
#define INBOX_SIZE (sizeof(ls_name) + LS_HOST_PORT_TEXT_SIZE + 8)

/* A message in Redis is a header and then the ciphertext. The header is authenticated but not secret. */
typedef struct header {
    uint8_t sent_unix_ms[8];
    uint8_t nonce[crypto_aead_xchacha20poly1305_ietf_NPUBBYTES];
} header;

#define OVERHEAD (sizeof(header) + crypto_aead_xchacha20poly1305_ietf_ABYTES)

/* A script, so that no inbox is ever without its expiry. An inbox that nobody reads keeps the newest. */
static const char push_script[] = "redis.call('RPUSH', ARGV[1], ARGV[2]) "
                                  "redis.call('LTRIM', ARGV[1], -1024, -1) "
                                  "return redis.call('PEXPIRE', ARGV[1], ARGV[3])";

struct ls_peer_link {
    ls_daemon *daemon;
    ls_peer_output output;
    char inbox[INBOX_SIZE];
    bool is_closed;

    ls_queue *pops;
    ls_task pop; /* while it is pending, the next three belong to the pool's thread */
    ls_redis reader;
    ls_strings popped;
    ls_redis_result pop_result;

    ls_queue *pushes;
    ls_redis writer; /* this and the next belong to the pool's thread */
    uint64_t push_failed_ns;

    /* The nonces of accepted messages, in two generations. An earlier process's are unknown, so messages from
     * before `opened_unix_ms` are refused. */
    ls_map seen[2];
    uint64_t rotated_unix_ms;
    uint64_t opened_unix_ms;
};

typedef struct push {
    ls_task task;
    ls_peer_link *link;
    ls_strings arguments;
    uint64_t tag;
    uint64_t queued_ns;
    bool is_delivered;
} push;

static uint64_t unix_ms(void) {
    return ls_read_clock_ns(CLOCK_REALTIME) / LS_MS;
}

static void name_inbox(const ls_peer_link *link, const char *address, char inbox[INBOX_SIZE]) {
    snprintf(inbox, INBOX_SIZE, "%sadmin:%s", ls_daemon_config(link->daemon)->cluster.prefix, address);
}

/* Each inbox has its own key, so a message that is copied to another inbox does not decrypt. */
static void derive_key(const ls_peer_link *link, const char *inbox, uint8_t key[LS_KEY_SIZE]) {
    static const char label[] = "lockstep admin inbox";
    const ls_secret *secret = &ls_daemon_secrets(link->daemon)->ticket;
    ls_hmac((ls_bytes){secret->text, secret->size}, (ls_bytes){(const uint8_t *)label, sizeof label},
            (ls_bytes){(const uint8_t *)inbox, strlen(inbox)}, key);
}

/* ---- Sending ---- */

/* A failure also fails the messages that waited behind it. Otherwise each would wait out its own time-out. */
static void run_push(ls_task *task) {
    push *self = LS_OWNER(task, push, task);
    ls_peer_link *link = self->link;
    if (self->queued_ns > link->push_failed_ns) {
        ls_strings reply = {0};
        /* Redis may have closed an idle connection. If the message arrives twice, its nonce gives it away. */
        for (int tries = link->writer.connection.context ? 2 : 1; tries > 0 && !self->is_delivered; tries--) {
            self->is_delivered = !ls_redis_run(&link->writer, ls_strings_bytes(&self->arguments), &reply);
        }
        link->push_failed_ns = self->is_delivered ? 0 : uv_hrtime();
        ls_buffer_free(&reply.bytes);
    }
}

static void free_push(push *self) {
    ls_buffer_free(&self->arguments.bytes);
    free(self);
}

static void finish_push(ls_task *task) {
    push *self = LS_OWNER(task, push, task);
    if (!self->is_delivered && !self->link->is_closed) {
        self->link->output.undelivered(self->link->output.context, self->tag);
    }
    free_push(self);
}

static bool add_encrypted(const ls_peer_link *link, const char *inbox, ls_bytes message, ls_strings *out) {
    uint8_t *bytes = malloc(OVERHEAD + message.size);
    if (!bytes) {
        return false;
    }
    header head;
    uint8_t key[LS_KEY_SIZE];
    ls_put_be(head.sent_unix_ms, unix_ms(), sizeof head.sent_unix_ms);
    randombytes_buf(head.nonce, sizeof head.nonce);
    memcpy(bytes, &head, sizeof head);
    derive_key(link, inbox, key);
    crypto_aead_xchacha20poly1305_ietf_encrypt(bytes + sizeof head, NULL, message.data, message.size, bytes,
                                               sizeof head, NULL, head.nonce, key);
    sodium_memzero(key, sizeof key);
    ls_strings_add(out, (ls_bytes){bytes, OVERHEAD + message.size});
    free(bytes);
    return true;
}

bool ls_peer_link_send(ls_peer_link *link, const char *address, const ls_strings *message, uint64_t tag) {
    push *self =
        message->has_failed || ls_queue_pending(link->pushes) >= QUEUED_MAX ? NULL : malloc(sizeof *self);
    if (!self) {
        return false;
    }
    *self = (push){
        .task = {.run = run_push, .done = finish_push}, .link = link, .tag = tag, .queued_ns = uv_hrtime()};
    char inbox[INBOX_SIZE];
    name_inbox(link, address, inbox);
    ls_strings_add_text(&self->arguments, inbox);
    bool is_encrypted = add_encrypted(link, inbox, ls_strings_bytes(message), &self->arguments);
    ls_strings_add_number(&self->arguments, LIFE_MS);
    if (!is_encrypted || self->arguments.has_failed) {
        free_push(self);
        return false;
    }
    ls_queue_add(link->pushes, &self->task);
    return true;
}

/* ---- Receiving ---- */

/* True once for each message, within its life. */
static bool admit(ls_peer_link *link, const header *head) {
    uint64_t now_ms = unix_ms();
    uint64_t sent_ms = ls_get_be(head->sent_unix_ms, sizeof head->sent_unix_ms);
    uint64_t nonce = ls_get_be(head->nonce, sizeof nonce);
    if (now_ms > link->rotated_unix_ms + 2 * LIFE_MS) {
        ls_map_free(&link->seen[1]);
        link->seen[1] = link->seen[0];
        link->seen[0] = (ls_map){0};
        link->rotated_unix_ms = now_ms;
    }
    return sent_ms >= link->opened_unix_ms && sent_ms + LIFE_MS > now_ms && sent_ms < now_ms + LIFE_MS &&
           !ls_map_get(&link->seen[0], nonce) && !ls_map_get(&link->seen[1], nonce) &&
           ls_map_put(&link->seen[0], nonce, link);
}

static void receive(ls_peer_link *link, ls_bytes bytes) {
    uint8_t *message = bytes.size > OVERHEAD ? malloc(bytes.size - OVERHEAD) : NULL;
    if (!message) {
        return;
    }
    header head;
    uint8_t key[LS_KEY_SIZE];
    memcpy(&head, bytes.data, sizeof head);
    derive_key(link, link->inbox, key);
    bool is_authentic = crypto_aead_xchacha20poly1305_ietf_decrypt(
                            message, NULL, NULL, bytes.data + sizeof head, bytes.size - sizeof head,
                            bytes.data, sizeof head, head.nonce, key) == 0;
    sodium_memzero(key, sizeof key);
    if (is_authentic && admit(link, &head)) {
        link->output.received(link->output.context, (ls_bytes){message, bytes.size - OVERHEAD});
    }
    free(message);
}

static void run_pop(ls_task *task) {
    ls_peer_link *link = LS_OWNER(task, ls_peer_link, pop);
    const char *const command[] = {"BLPOP", link->inbox, POP_WAIT_S, NULL};
    link->pop_result = ls_redis_call(&link->reader, command, (ls_bytes){0}, &link->popped);
}

static void finish_pop(ls_task *task) {
    ls_peer_link *link = LS_OWNER(task, ls_peer_link, pop);
    if (link->pop_result || link->is_closed) {
        return;
    }
    ls_bytes rest = ls_strings_bytes(&link->popped);
    ls_bytes inbox;
    ls_bytes bytes;
    if (ls_strings_next(&rest, &inbox) && ls_strings_next(&rest, &bytes)) {
        receive(link, bytes);
    }
    ls_queue_add(link->pops, &link->pop);
}

void ls_peer_link_listen(ls_peer_link *link) {
    if (!link->is_closed && ls_queue_pending(link->pops) == 0) {
        ls_queue_add(link->pops, &link->pop);
    }
}

/* ---- Starting and stopping ---- */

ls_peer_link *ls_peer_link_open(ls_daemon *daemon, const char *address, ls_peer_output output) {
    ls_peer_link *link = calloc(1, sizeof *link);
    if (!link) {
        return NULL;
    }
    link->daemon = daemon;
    link->output = output;
    link->opened_unix_ms = unix_ms();
    name_inbox(link, address, link->inbox);
    link->reader.settings = link->writer.settings = ls_daemon_config(daemon)->cluster;
    link->writer.script = push_script;
    link->pop = (ls_task){.run = run_pop, .done = finish_pop};
    link->pops = ls_queue_open(ls_daemon_mailbox(daemon), "admin-inbox", 1);
    link->pushes = ls_queue_open(ls_daemon_mailbox(daemon), "admin-outbox", 1);
    if (!link->pops || !link->pushes) {
        ls_peer_link_free(link);
        return NULL;
    }
    return link;
}

void ls_peer_link_close(ls_peer_link *link) {
    link->is_closed = true;
}

void ls_peer_link_free(ls_peer_link *link) {
    ls_queue_close(link->pops);
    ls_queue_close(link->pushes);
    ls_redis_free(&link->reader);
    ls_redis_free(&link->writer);
    ls_buffer_free(&link->popped.bytes);
    ls_map_free(&link->seen[0]);
    ls_map_free(&link->seen[1]);
    free(link);
}
