/* /metrics, in Prometheus's text format. It needs no secret, so it shows the last heartbeat's counts and
 * never gives a worker anything to do. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "config/files.h"
#include "daemon/clock.h"
#include "services/admin/handlers.h"

#define PREFIX "lockstepd_"

typedef struct page {
    FILE *out;
    char family[128]; /* the last that was introduced */
} page;

static void introduce(page *text, const char *name, const char *type, const char *help) {
    if (strcmp(text->family, name) != 0) {
        snprintf(text->family, sizeof text->family, "%s", name);
        fprintf(text->out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
    }
}

/* Labels hold only the program's own words, which need no escapes. */
static void write_metric(void *context, const ls_metric *metric) {
    page *text = context;
    introduce(text, metric->name, metric->type == LS_METRIC_COUNTER ? "counter" : "gauge", metric->help);
    fputs(metric->name, text->out);
    if (metric->label) {
        fprintf(text->out, "{%s=\"%s\"}", metric->label, metric->label_value);
    }
    fprintf(text->out, " %" PRIu64 "\n", metric->value);
}

static void gauge(page *text, const char *name, uint64_t value, const char *help) {
    write_metric(text, &(ls_metric){name, LS_METRIC_GAUGE, help, NULL, NULL, value});
}

static void counter_by(page *text, const char *name, const char *label, const char *label_value,
                       uint64_t value, const char *help) {
    write_metric(text, &(ls_metric){name, LS_METRIC_COUNTER, help, label, label_value, value});
}

static void counter(page *text, const char *name, uint64_t value, const char *help) {
    counter_by(text, name, NULL, NULL, value, help);
}

/* `unit` is how many of the histogram's make one of the metric's. */
static void histogram(page *text, const char *name, const ls_histogram *values, const ls_bounds *bounds,
                      double unit, const char *help) {
    introduce(text, name, "histogram", help);
    uint64_t count = 0;
    for (size_t i = 0; i < LS_HISTOGRAM_BOUNDS; i++) {
        count += values->counts[i];
        fprintf(text->out, "%s_bucket{le=\"%g\"} %" PRIu64 "\n", name, (double)bounds->at[i] / unit, count);
    }
    count += values->counts[LS_HISTOGRAM_BOUNDS];
    fprintf(text->out, "%s_bucket{le=\"+Inf\"} %" PRIu64 "\n%s_sum %.15g\n%s_count %" PRIu64 "\n", name,
            count, name, (double)values->sum / unit, name, count);
}

static void write_status(page *text, const ls_server_status *status, const ls_config *config) {
    write_metric(text, &(ls_metric){PREFIX "build_info", LS_METRIC_GAUGE, "Always 1.", "version",
                                    lockstep_version(), 1});
    gauge(text, PREFIX "healthy", status->is_advancing, "1 while every worker advances.");
    gauge(text, PREFIX "ready", ls_server_status_is_ready(status), "1 while it takes new matches.");
    gauge(text, PREFIX "draining", status->is_draining, "1 once a drain has begun.");
    gauge(text, PREFIX "workers", config->workers, "Threads that run rooms.");
    introduce(text, PREFIX "load_ratio", "gauge", "Of a core, for the busiest worker.");
    fprintf(text->out, "%s %.3f\n", text->family, (double)status->totals.load / 1000);
    gauge(text, PREFIX "max_rooms", config->relay.max_rooms, "The limit on rooms.");
    gauge(text, PREFIX "max_members", config->relay.max_members, "The limit on members.");
    counter(text, PREFIX "reloads_total", status->reloads, "Reloads that were applied.");
    counter(text, PREFIX "reload_failures_total", status->failed_reloads, "Reloads that were refused.");
    gauge(text, PREFIX "last_reload_failed", status->last_reload_failed, "1 if the last reload was refused.");
    counter(text, PREFIX "log_lines_suppressed_total", status->totals.lines_suppressed,
            "Log lines that were past their budget.");
}

static void write_disk(page *text, const ls_server_status *status) {
    gauge(text, PREFIX "cannot_record", status->cannot_record, "1 while the disk cannot take new matches.");
    if (status->disk_free_size != LS_SPACE_UNKNOWN) {
        gauge(text, PREFIX "disk_free_bytes", status->disk_free_size, "Free space for the state folder.");
    }
    gauge(text, PREFIX "disk_reserve_bytes", status->disk_reserve_size,
          "Free space that retention aims to keep.");
    gauge(text, PREFIX "wal_backlog_bytes", status->totals.relay.backlog_size,
          "Bytes of the write-ahead logs that are not yet in the matches' files.");
    gauge(text, PREFIX "wal_unwritten_bytes", status->totals.relay.exposed_size,
          "Bytes that members may have seen, and that a crash would lose.");
}

static void write_matches(page *text, const ls_relay_counters *relay) {
    gauge(text, PREFIX "rooms", relay->rooms, "Lobbies and running matches.");
    gauge(text, PREFIX "lobbies", relay->lobbies, "Rooms that have not started.");
    gauge(text, PREFIX "members", relay->members, "Players, referees and spectators.");
    gauge(text, PREFIX "spectators", relay->spectators, "Members who only watch.");
    gauge(text, PREFIX "connections", relay->connections, "Clients that have shaken hands.");
    counter(text, PREFIX "matches_started_total", relay->started, "Matches started.");
    for (uint32_t cause = 0; cause < LS_END_CAUSE_COUNT; cause++) {
        counter_by(text, PREFIX "matches_ended_total", "cause",
                   cause ? lockstep_end_cause_name(cause) : "cut_off", relay->ended[cause], "Matches ended.");
    }
    for (uint32_t reason = 1; reason < LS_WIRE_REASON_COUNT; reason++) {
        counter_by(text, PREFIX "joins_refused_total", "reason",
                   lockstep_reason_name((lockstep_reason)reason), relay->refused[reason], "Joins refused.");
    }
    counter(text, PREFIX "frames_total", relay->frames, "Frames sealed.");
    counter(text, PREFIX "inputs_total", relay->inputs, "Inputs sealed into frames.");
    counter(text, PREFIX "stalls_total", relay->stalls, "Ticks so late that their match set a new anchor.");
    counter(text, PREFIX "desyncs_total", relay->desyncs, "Desyncs found.");
    counter(text, PREFIX "matches_unrecorded_total", relay->unrecorded,
            "Matches that went on unrecorded because the disk was too far behind, or memory ran out.");
    histogram(text, PREFIX "input_lateness_frames", &relay->input_lateness, &ls_input_lateness_bounds, 1,
              "Frames from an input's client_frame to the frame that holds it.");
    histogram(text, PREFIX "tick_lateness_seconds", &relay->tick_lateness, &ls_tick_lateness_bounds,
              LS_SECOND, "From a frame's deadline until it was sealed.");
}

static void write_matchmaking(page *text, const ls_relay_counters *relay) {
    static const char *const kinds[] = {
        [LOCKSTEP_SEARCH_QUICK] = "quick",     [LOCKSTEP_SEARCH_CREATE] = "create",
        [LOCKSTEP_SEARCH_CODE] = "code",       [LOCKSTEP_SEARCH_RETURN] = "return",
        [LOCKSTEP_SEARCH_REMATCH] = "rematch", [LOCKSTEP_SEARCH_LIST] = "list"};
    _Static_assert(LS_COUNT(kinds) == LS_SEARCH_KIND_COUNT, "every kind needs its label");
    for (size_t kind = 0; kind < LS_COUNT(kinds); kind++) {
        counter_by(text, PREFIX "searches_total", "kind", kinds[kind], relay->searches[kind],
                   "Searches in queues.");
    }
    gauge(text, PREFIX "players_waiting", relay->waiting,
          "Players in the queues' lobbies that are not private.");
    counter(text, PREFIX "players_requeued_total", relay->requeued, "Players sent on to a fuller lobby.");
}

static void write_cluster(page *text, const ls_relay_counters *relay) {
    counter(text, PREFIX "matches_moved_total", relay->moved, "Matches handed to another relay.");
    counter(text, PREFIX "matches_taken_total", relay->taken, "Matches that came by a move or a takeover.");
    counter(text, PREFIX "takeovers_total", relay->takeovers, "Matches taken over from a lost relay.");
    counter(text, PREFIX "matches_fenced_total", relay->fenced, "Matches that another relay took over.");
    counter(text, PREFIX "redis_failures_total", relay->store_failures, "Exchanges with Redis that failed.");
    gauge(text, PREFIX "copy_lag_bytes", relay->copy_lag_size, "Bytes of matches that Redis lacks.");
    gauge(text, PREFIX "workers_behind", relay->behind_workers,
          "Workers whose frames do not wait for Redis.");
}

static void write_network(page *text, const ls_relay_counters *relay, const ls_udp_counters *udp) {
    histogram(text, PREFIX "round_trip_seconds", &relay->round_trip, &ls_round_trip_bounds, LS_SECOND,
              "Each player's round trip, about once a second.");
    histogram(text, PREFIX "loss_up_ratio", &relay->loss_up, &ls_loss_bounds, 1000,
              "Each player's loss towards the server, about once a second.");
    histogram(text, PREFIX "loss_down_ratio", &relay->loss_down, &ls_loss_bounds, 1000,
              "Each player's loss from the server, about once a second.");
    counter(text, PREFIX "datagrams_accepted_total", relay->received[LS_ACCEPTED], "Datagrams accepted.");
    for (ls_reject reject = LS_ACCEPTED + 1; reject < LS_REJECT_COUNT; reject++) {
        counter_by(text, PREFIX "datagrams_rejected_total", "reason", ls_reject_name(reject),
                   relay->received[reject], "Datagrams rejected.");
    }
    counter(text, PREFIX "datagrams_sent_total", relay->sent, "Datagrams sent.");
    counter(text, PREFIX "received_bytes_total", relay->received_bytes, "Bytes of datagrams received.");
    counter(text, PREFIX "sent_bytes_total", relay->sent_bytes, "Bytes of datagrams sent.");
    counter(text, PREFIX "kernel_drops_total", udp->kernel_drops, "Datagrams lost at a full receive buffer.");
    counter(text, PREFIX "send_failures_total", udp->send_failures,
            "Datagrams that the kernel did not take.");
}

/* By the names that Prometheus's own client libraries use. */
static void write_process(page *text, const ls_server_status *status) {
    introduce(text, "process_cpu_seconds_total", "counter", "Processor time used.");
    fprintf(text->out, "%s %.3f\n", text->family,
            (double)ls_read_clock_ns(CLOCK_PROCESS_CPUTIME_ID) / LS_SECOND);
    /* Not uv_resident_set_memory(): it closes its file behind ThreadSanitizer's back. */
    char pages[128] = "";
    ls_file_read("/proc/self/statm", pages, sizeof pages - 1, &(size_t){0});
    const char *resident = strchr(pages, ' ');
    if (resident) {
        uint64_t count = strtoull(resident, NULL, 10);
        gauge(text, "process_resident_memory_bytes", count * (unsigned)getpagesize(), "Resident memory.");
    }
    gauge(text, "process_start_time_seconds", status->started_unix_s, "When it started, in Unix time.");
}

void ls_serve_metrics(ls_request *request) {
    ls_daemon *daemon = request->admin->daemon;
    ls_server_status status = ls_daemon_status(daemon);
    char *data = NULL;
    size_t size = 0;
    page text = {.out = open_memstream(&data, &size)};
    struct MHD_Response *response = NULL;
    if (text.out) {
        write_status(&text, &status, ls_daemon_config(daemon));
        write_disk(&text, &status);
        write_matches(&text, &status.totals.relay);
        write_matchmaking(&text, &status.totals.relay);
        if (request->admin->forwarder) {
            write_cluster(&text, &status.totals.relay);
        }
        write_network(&text, &status.totals.relay, &status.totals.udp);
        ls_daemon_measure(daemon, write_metric, &text);
        write_process(&text, &status);
        bool is_whole = !ferror(text.out);
        if (fclose(text.out) == 0 && is_whole) {
            response = MHD_create_response_from_buffer(size, data, MHD_RESPMEM_MUST_COPY);
        }
        free(data);
    }
    ls_answer_content(request, "text/plain; version=0.0.4; charset=utf-8", size, response);
}
