/* Each release's recorded datagrams, against today's relay and today's clients. */
#include <glob.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "compat/scene.h"
#include "testing.h"

#define STORY_SIZE_MAX 8192

/* The slow one stands for a later release's pacing. */
static const uint32_t paces_ms[] = {1, 70};

static void read_story(const char *path, char story[STORY_SIZE_MAX]) {
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    story[fread(story, 1, STORY_SIZE_MAX - 1, file)] = '\0';
    fclose(file);
    assert_non_null(strstr(story, "closed: match_ended"));
}

static void assert_same_story(bool relay_is_live, uint32_t pace_ms) {
    char then[STORY_SIZE_MAX];
    char today[STORY_SIZE_MAX] = "";
    read_story(relay_is_live ? SCENE_RELAY_STORY : SCENE_CLIENTS_STORY, then);
    FILE *tape = fopen(SCENE_TAPE, "r");
    FILE *story = fmemopen(today, sizeof today, "w");
    assert_non_null(tape);
    assert_non_null(story);
    scene_play((scene_options){tape, relay_is_live ? NULL : story, relay_is_live ? story : NULL, pace_ms});
    fclose(story);
    fclose(tape);
    assert_string_equal(today, then);
}

static void play_each_release(bool relay_is_live) {
    glob_t releases;
    assert_int_equal(chdir(SOURCE_DIR "/tests/compat"), 0);
    assert_int_equal(glob("[0-9]*.*.*", 0, NULL, &releases), 0);
    for (size_t i = 0; i < releases.gl_pathc; i++) {
        assert_int_equal(chdir(releases.gl_pathv[i]), 0);
        for (size_t pace = 0; pace < sizeof paces_ms / sizeof *paces_ms; pace++) {
            print_message("%s, sending every %u ms\n", releases.gl_pathv[i], paces_ms[pace]);
            assert_same_story(relay_is_live, paces_ms[pace]);
        }
        assert_int_equal(chdir(".."), 0);
    }
    globfree(&releases);
}

static void old_clients_play_a_match_on_this_relay(void **state) {
    (void)state;
    play_each_release(true);
}

static void these_clients_play_a_match_on_an_old_relay(void **state) {
    (void)state;
    play_each_release(false);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(old_clients_play_a_match_on_this_relay),
        cmocka_unit_test(these_clients_play_a_match_on_an_old_relay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
