/* The log's levels and overflow, and the budget on lines that peers cause. */
#include "daemon/report.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "testing.h"

/* A log into a pipe that nobody reads until finish(). */
typedef struct capture {
    ls_log *log;
    int ends[2];
    pthread_t reader;
    size_t size;
    char text[4 * LS_MIB];
} capture;

static capture *open_capture(ls_log_level level) {
    capture *self = calloc(1, sizeof *self);
    assert_non_null(self);
    assert_int_equal(pipe(self->ends), 0);
    self->log = ls_log_open(self->ends[1], level, LS_LOG_TEXT);
    assert_non_null(self->log);
    return self;
}

static void *read_all(void *argument) {
    capture *self = argument;
    for (ssize_t size = 1; size > 0; self->size += size > 0 ? (size_t)size : 0) {
        size = read(self->ends[0], self->text + self->size, sizeof self->text - 1 - self->size);
    }
    return NULL;
}

static const char *finish(capture *self) {
    assert_int_equal(pthread_create(&self->reader, NULL, read_all, self), 0);
    ls_log_close(self->log);
    close(self->ends[1]);
    pthread_join(self->reader, NULL);
    close(self->ends[0]);
    return self->text;
}

static size_t count_of(const char *text, const char *word) {
    size_t count = 0;
    for (size_t size = strlen(word); *text; text++) {
        count += *text == *word && strncmp(text, word, size) == 0;
    }
    return count;
}

static void write_event(capture *self, ls_log_level level, const char *event) {
    ls_log_line line;
    ls_log_start(&line, level, event);
    ls_log_write(self->log, &line);
}

static void a_level_holds_back_what_is_less_severe(void **state) {
    (void)state;
    capture *self = open_capture(LS_LOG_WARNING);
    for (ls_log_level level = LS_LOG_ERROR; level <= LS_LOG_DEBUG; level++) {
        write_event(self, level, "event");
    }
    const char *text = finish(self);
    assert_int_equal(count_of(text, "\n"), 2);
    assert_int_equal(count_of(text, "Z error event\n"), 1);
    assert_int_equal(count_of(text, "Z warning event\n"), 1);
    free(self);
}

static void no_text_breaks_or_overruns_its_line(void **state) {
    (void)state;
    char hostile[3000] = "";
    memset(hostile, '\n', sizeof hostile - 1);
    capture *self = open_capture(LS_LOG_INFO);
    ls_log_line line;
    ls_log_start(&line, LS_LOG_INFO, "event");
    for (int i = 0; i < 5; i++) {
        ls_log_text(&line, "name", hostile);
    }
    ls_log_write(self->log, &line);
    const char *text = finish(self);
    assert_int_equal(count_of(text, "\n"), 1);
    assert_int_equal(count_of(text, "\""), 2 * count_of(text, " name="));
    assert_true(count_of(text, " name=\"\\x0a") > 0);
    free(self);
}

static void every_line_that_a_blocked_log_drops_is_counted(void **state) {
    (void)state;
    enum {
        LINES = 60000 /* several times what the pipe and both buffers hold */
    };
    static const char gap[] = " warning log_blocked lines_dropped=";
    capture *self = open_capture(LS_LOG_INFO);
    for (int i = 0; i < LINES; i++) {
        write_event(self, LS_LOG_INFO, "event");
    }
    const char *text = finish(self);
    size_t dropped = 0;
    for (const char *at = strstr(text, gap); at; at = strstr(at + 1, gap)) {
        dropped += strtoul(at + strlen(gap), NULL, 10);
    }
    assert_true(dropped > 0);
    assert_int_equal(count_of(text, " info event\n") + dropped, LINES);
    free(self);
}

static void a_flood_of_refusals_is_a_few_lines_and_hides_no_join(void **state) {
    (void)state;
    enum {
        FLOOD = 10000
    };
    capture *self = open_capture(LS_LOG_INFO);
    ls_report report = {.log = self->log};
    ls_notice refusal = {.type = LS_NOTICE_REFUSED, .room = "flood", .reason = LOCKSTEP_REASON_BAD_TOKEN};
    for (int i = 0; i < FLOOD; i++) {
        ls_report_notice(&report, LS_HOUR, &refusal);
    }
    ls_report_notice(&report, LS_HOUR, &(ls_notice){.type = LS_NOTICE_JOINED, .player = "ann"});
    refusal.room = "later";
    ls_report_notice(&report, LS_HOUR + LS_SECOND, &refusal);
    const char *text = finish(self);
    size_t written = count_of(text, " refused room=\"flood\" reason=bad_token\n");
    assert_in_range(written, 1, 50);
    assert_int_equal(written + report.lines_suppressed, FLOOD);
    assert_int_equal(count_of(text, " joined player=\"ann\" seat=0\n"), 1);
    assert_int_equal(count_of(text, " refused room=\"later\""), 1);
    free(self);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_level_holds_back_what_is_less_severe),
        cmocka_unit_test(no_text_breaks_or_overruns_its_line),
        cmocka_unit_test(every_line_that_a_blocked_log_drops_is_counted),
        cmocka_unit_test(a_flood_of_refusals_is_a_few_lines_and_hides_no_join),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
