#include "daemon/cluster_link.h"

#include <stdlib.h>
#include <string.h>

#include "cluster/knock.h"
#include "cluster/redis.h"
#include "daemon/state.h"
#include "relay/cluster.h"
#include "storage/pool.h"

#define PROBES_MAX 4 /* relays that are asked at one time */

typedef struct probe {
    ls_task task;
    ls_cluster_link *link; /* NULL while it is unused */
    char address[LS_RELAY_ADDRESS_MAX + 1];
    bool is_answered;
    bool is_wanted_again;
} probe;

struct ls_cluster_link {
    ls_worker *worker;
    bool is_closing;
    ls_queue *queue;
    ls_task exchange; /* while it is pending, the next four fields belong to the pool's thread */
    ls_redis redis;
    const ls_strings *arguments;
    ls_strings reply;
    ls_redis_result result;
    const char *reported; /* the event of the latest line about trouble, or NULL after `cluster_ok` */
    ls_queue *probe_queue;
    probe probes[PROBES_MAX];
};

/* ---- Exchanges ---- */

/* Returns the event that names the worst of what is wrong, or NULL. */
static const char *find_trouble(const ls_cluster_link *link, const char **detail) {
    ls_cluster_view view = ls_shard_view_cluster(link->worker->shard);
    if (link->result) {
        *detail = link->redis.connection.problem;
        return "redis_down";
    }
    if (view.problem[0]) {
        *detail = view.problem;
        return "cluster_misconfigured";
    }
    *detail =
        view.is_full ? "no room opens, and running matches would not survive this host" : link->redis.risk;
    return view.is_full ? "redis_full" : link->redis.risk[0] ? "redis_unsafe" : NULL;
}

/* Only the first worker logs the state of the cluster, and only when it changes. */
static void report(ls_cluster_link *link) {
    ls_daemon *daemon = link->worker->daemon;
    const char *detail = NULL;
    const char *event = link->worker == daemon->workers ? find_trouble(link, &detail) : NULL;
    if (event != link->reported) {
        ls_log_event(daemon->log, event ? LS_LOG_WARNING : LS_LOG_INFO, event ? event : "cluster_ok",
                     event ? detail : NULL);
        link->reported = event;
    }
}

static void run_exchange(ls_task *task) {
    ls_cluster_link *link = LS_OWNER(task, ls_cluster_link, exchange);
    link->result = ls_redis_run(&link->redis, ls_strings_bytes(link->arguments), &link->reply);
}

static void finish_exchange(ls_task *task) {
    ls_cluster_link *link = LS_OWNER(task, ls_cluster_link, exchange);
    ls_bytes reply = ls_strings_bytes(&link->reply);
    if (!link->is_closing) {
        ls_shard_exchanged(link->worker->shard, ls_worker_read_time(link->worker),
                           link->result ? NULL : &reply);
        report(link);
    }
}

static bool on_exchange(void *context, const ls_strings *arguments) {
    ls_cluster_link *link = context;
    link->arguments = arguments;
    link->exchange = (ls_task){.run = run_exchange, .done = finish_exchange};
    ls_queue_add(link->queue, &link->exchange);
    return true;
}

/* ---- Probes ---- */

static void run_probe(ls_task *task) {
    probe *self = LS_OWNER(task, probe, task);
    self->is_answered = ls_relay_answers(self->address);
}

static void finish_probe(ls_task *task) {
    probe *self = LS_OWNER(task, probe, task);
    ls_cluster_link *link = self->link;
    if (self->is_wanted_again && !self->is_answered && !link->is_closing) {
        self->is_wanted_again = false;
        ls_queue_add(link->probe_queue, task);
        return;
    }
    self->link = NULL;
    if (self->is_answered && !link->is_closing) {
        ls_shard_probed(link->worker->shard, ls_worker_read_time(link->worker), self->address);
    }
}

static bool on_probe(void *context, const char *address) {
    ls_cluster_link *link = context;
    probe *unused = NULL;
    for (probe *each = link->probes; each < link->probes + PROBES_MAX; each++) {
        if (each->link && strcmp(each->address, address) == 0) {
            each->is_wanted_again = true;
            return true;
        }
        unused = each->link ? unused : each;
    }
    /* Few workers ever probe, so the threads start only now. */
    if (!unused || !ls_queue_set_limit(link->probe_queue, PROBES_MAX)) {
        return false;
    }
    *unused = (probe){.task = {.run = run_probe, .done = finish_probe}, .link = link};
    snprintf(unused->address, sizeof unused->address, "%s", address);
    ls_queue_add(link->probe_queue, &unused->task);
    return true;
}

/* ---- Starting and stopping ---- */

ls_cluster_link *ls_cluster_link_open(ls_worker *worker, const ls_cluster_settings *settings) {
    ls_cluster_link *link = calloc(1, sizeof *link);
    if (!link) {
        return NULL;
    }
    link->worker = worker;
    link->redis.settings = *settings;
    link->redis.script = ls_store_script;
    link->queue = ls_queue_open(&worker->mailbox, "redis", 1);
    link->probe_queue = ls_queue_open(&worker->mailbox, "probe", 0);
    ls_relay_address self;
    char address[LS_HOST_PORT_TEXT_SIZE];
    snprintf(self.address, sizeof self.address, "%.*s", LS_RELAY_ADDRESS_MAX,
             ls_host_port_format(&settings->advertise, address));
    memcpy(self.websocket, settings->websocket_url, sizeof self.websocket);
    if (!link->queue || !link->probe_queue ||
        !ls_shard_join_cluster(worker->shard, settings->prefix, &self,
                               (ls_cluster_output){link, on_exchange, on_probe})) {
        ls_cluster_link_close(link, 0);
        return NULL;
    }
    return link;
}

bool ls_cluster_link_check(ls_cluster_link *link, ls_config_error *error) {
    ls_worker *worker = link->worker;
    ls_shard_run(worker->shard, ls_worker_read_time(worker));
    ls_queue_wait(link->queue, LS_NEVER);
    const char *problem = ls_shard_view_cluster(worker->shard).problem;
    char address[LS_HOST_PORT_TEXT_SIZE];
    if (link->result == LS_REDIS_UNFIT || link->redis.evicts) {
        snprintf(error->text, sizeof error->text, "cluster.redis: cannot use the Redis at %s: %s",
                 ls_host_port_format(&link->redis.settings.redis.address, address),
                 link->redis.evicts ? link->redis.risk : link->redis.connection.problem);
    } else {
        snprintf(error->text, sizeof error->text, "cluster: cannot join: %s", problem);
    }
    return link->result != LS_REDIS_UNFIT && !link->redis.evicts && !problem[0];
}

bool ls_cluster_link_close(ls_cluster_link *link, uint64_t timeout_ns) {
    if (!link) {
        return true;
    }
    link->is_closing = true;
    uint64_t give_up_ns = uv_hrtime() + timeout_ns;
    while (link->queue && link->probe_queue &&
           ls_queue_pending(link->queue) + ls_queue_pending(link->probe_queue) > 0) {
        if (!ls_mailbox_wait(&link->worker->mailbox, give_up_ns)) {
            return false;
        }
    }
    ls_queue_close(link->queue);
    ls_queue_close(link->probe_queue);
    ls_redis_free(&link->redis);
    ls_buffer_free(&link->reply.bytes);
    free(link);
    return true;
}
