#include "relay/cluster/games_feed.h"

#include <stdlib.h>
#include <string.h>

#include "log/block.h"
#include "relay/session/directory.h"

typedef Lockstep__Wire__Listing ls_pb_listing;

typedef struct remote_game {
    uint8_t match_id[LOCKSTEP_MATCH_ID_SIZE];
    ls_code code;
} remote_game;

static uint64_t key_of(const ls_shard *shard, const uint8_t *match_id) {
    return ls_shard_hash(shard, match_id, LOCKSTEP_MATCH_ID_SIZE);
}

bool ls_games_feed_share(ls_room *room, const ls_listing *listing, ls_bytes seated, ls_bytes banned,
                         ls_bytes summary) {
    ls_buffer *out = &room->ownership.listing;
    if (!room->shard->cluster) {
        return true;
    }
    ls_buffer_clear(out);
    ls_cluster_describe(room);
    if (!listing) {
        return true;
    }
    uint64_t persons[LOCKSTEP_SEATS_MAX];
    protobuf_c_boolean playing[LOCKSTEP_SEATS_MAX];
    ls_pb_listing message = LS_PB_INIT(LISTING);
    message.n_seated = message.n_playing = seated.size / sizeof(ls_seated);
    for (size_t i = 0; i < message.n_seated; i++) {
        persons[i] = LS_ITEMS(&seated, const ls_seated)[i].person;
        playing[i] = LS_ITEMS(&seated, const ls_seated)[i].is_playing;
    }
    message.seated = persons;
    message.playing = playing;
    message.n_banned = banned.size / sizeof(uint64_t);
    message.banned = LS_ITEMS(&banned, uint64_t);
    message.room = ls_pb_text(listing->room);
    message.code = ls_pb_text(listing->code);
    message.queue = ls_pb_text(listing->pool.queue);
    message.game_version = ls_pb_text(listing->pool.game_version);
    message.attributes = ls_pb_text(listing->pool.attributes);
    message.phase = listing->phase;
    message.is_private = listing->is_private;
    message.is_anchored = listing->is_anchored;
    message.vacancies = listing->vacancies;
    message.summary = ls_pb_bytes(summary.data, summary.size);
    uint8_t *bytes = ls_buffer_grow(out, protobuf_c_message_get_packed_size(&message.base));
    return bytes && protobuf_c_message_pack(&message.base, bytes);
}

static void withdraw(ls_shard *shard, remote_game *game) {
    if (!ls_directory_by_id(shard, game->match_id)) {
        ls_matchmaker_withdraw(ls_shard_matchmaker(shard), game->code, game->match_id);
    }
    ls_map_remove(&shard->cluster->remote_games, key_of(shard, game->match_id), game);
    free(game);
}

static bool copy_text(char *out, size_t capacity, const char *text) {
    return ls_string_copy(out, capacity, ls_text_bytes(text));
}

static bool read_listing(const ls_pb_listing *message, ls_listing *listing) {
    listing->phase = (ls_phase)ls_min(message->phase, LS_ENDED);
    listing->is_private = message->is_private;
    listing->is_anchored = message->is_anchored;
    listing->vacancies = message->vacancies;
    return message->n_seated <= LOCKSTEP_SEATS_MAX && message->n_playing == message->n_seated &&
           message->vacancies <= LOCKSTEP_SEATS_MAX && strlen(message->code) == LS_CODE_LENGTH &&
           copy_text(listing->code, sizeof listing->code, message->code) &&
           copy_text(listing->pool.attributes, sizeof listing->pool.attributes, message->attributes) &&
           ls_label_copy(listing->room, message->room) &&
           ls_label_copy(listing->pool.queue, message->queue) &&
           ls_label_copy(listing->pool.game_version, message->game_version);
}

static void publish(ls_shard *shard, const ls_pb_listing *message, const ls_listing *listing) {
    ls_map *games = &shard->cluster->remote_games;
    remote_game *game = ls_map_get(games, key_of(shard, listing->match_id));
    if (!game &&
        (!(game = malloc(sizeof *game)) || !ls_map_put(games, key_of(shard, listing->match_id), game))) {
        free(game);
        return;
    }
    memcpy(game->match_id, listing->match_id, sizeof game->match_id);
    memcpy(game->code, listing->code, sizeof game->code);
    ls_seated seated[LOCKSTEP_SEATS_MAX];
    for (size_t i = 0; i < message->n_seated; i++) {
        seated[i] = (ls_seated){message->seated[i], message->playing[i]};
    }
    ls_matchmaker_publish(ls_shard_matchmaker(shard), listing,
                          (ls_bytes){(const uint8_t *)seated, message->n_seated * sizeof *seated},
                          (ls_bytes){(const uint8_t *)message->banned, message->n_banned * sizeof(uint64_t)},
                          ls_bytes_of(message->summary));
}

void ls_games_feed_take_game(ls_shard *shard, const ls_bytes *fields) {
    ls_listing listing = {0};
    if (!ls_string_id(fields[0], listing.match_id) ||
        !ls_arena_reset_for_record(&shard->record_arena, fields[2].size)) {
        return;
    }
    shard->cluster->feed_cursor = ls_string_number(fields[1]);
    const ls_pb_listing *message =
        fields[2].size > 0 ? LS_DECODE(listing, &shard->record_arena, fields[2]) : NULL;
    remote_game *known = ls_map_get(&shard->cluster->remote_games, key_of(shard, listing.match_id));
    if (message && read_listing(message, &listing) && ls_shard_owns_room(shard, listing.room) &&
        !ls_directory_by_id_or_closed(shard, listing.match_id)) {
        listing.vacancies = fields[3].size > 0 ? 0 : listing.vacancies; /* it has lost its relay */
        publish(shard, message, &listing);
    } else if (known) {
        withdraw(shard, known);
    }
}

void ls_games_feed_take_end(ls_shard *shard, const ls_bytes *fields) {
    (void)fields;
    shard->cluster->fed_serial = shard->cluster->rereads_feed ? 0 : shard->cluster->serial;
}

void ls_games_feed_start_over(ls_shard *shard) {
    size_t cursor = 0;
    for (remote_game *game = NULL; (game = ls_map_any(&shard->cluster->remote_games, &cursor));) {
        withdraw(shard, game);
    }
    ls_map_free(&shard->cluster->remote_games);
    shard->cluster->feed_cursor = shard->cluster->fed_serial = 0;
}
