#include "match/match.h"

#include <stdlib.h>
#include <string.h>

#include "match/log_rules.h"

ls_match *ls_match_create(const ls_room_settings *settings, const ls_match_origin *origin,
                          const char *game_version) {
    ls_match *match = calloc(1, sizeof *match + (settings->players + 1) * sizeof(ls_seat));
    if (match) {
        match->settings = *settings;
        match->origin = *origin;
        match->version = 1;
        match->speed = LOCKSTEP_SPEED_NORMAL;
        ls_label_copy(match->game_version, game_version);
    } else {
        free(origin->roster);
    }
    return match;
}

void ls_match_free(ls_match *match) {
    if (!match) {
        return;
    }
    for (uint32_t i = 0; i <= match->settings.players; i++) {
        free(match->seats[i].occupant);
        ls_buffer_free(&match->seats[i].result);
    }
    ls_buffer_free(&match->start);
    ls_buffer_free(&match->bans);
    ls_server_inputs_free(&match->server_inputs);
    free(match->origin.roster);
    free(match);
}

const char *ls_match_check(const ls_match *match) {
    uint32_t players = 0;
    for (uint32_t i = 0; i <= match->settings.players; i++) {
        const ls_participant *occupant = match->seats[i].occupant;
        LS_INVARIANT(!occupant || ls_seat_index(match, occupant->seat) == i);
        players += occupant && occupant->role == LS_ROLE(PLAYER);
    }
    LS_INVARIANT(players == match->player_count);
    LS_INVARIANT((ls_match_host(match) != NULL) == (match->lobby.is_hosted && players > 0));
    LS_INVARIANT(match->phase <= LS_ENDED && ls_speed_valid(match->speed));
    LS_INVARIANT(match->phase == LS_ENDED || ls_match_has_started(match) == (match->phase == LS_RUNNING));
    LS_INVARIANT(ls_match_has_started(match) || match->frames == 0);
    LS_INVARIANT(!match->paused || !match->pending[LS_PENDING_PAUSE].type);
    return NULL;
}

uint32_t ls_match_next_speed(const ls_match *match) {
    const ls_pending_event *pending = &match->pending[LS_PENDING_SPEED];
    return pending->type ? pending->value : match->speed;
}

bool ls_match_will_be_paused(const ls_match *match) {
    return match->paused || match->pending[LS_PENDING_PAUSE].type;
}

uint32_t ls_match_pauser(const ls_match *match) {
    return match->paused ? match->paused_by : match->pending[LS_PENDING_PAUSE].seat;
}

uint64_t ls_match_period_ps(const ls_match *match) {
    return 1000 * LS_SECOND * LOCKSTEP_SPEED_NORMAL / ((uint64_t)match->settings.tick_rate * match->speed);
}

bool ls_match_bans_number(const ls_match *match, uint32_t number) {
    for (size_t i = 0; i < LS_ITEM_COUNT(&match->bans, ls_ban); i++) {
        const ls_ban *ban = &LS_ITEMS(&match->bans, ls_ban)[i];
        if (ban->number == number || ban->spectator_number == number) {
            return true;
        }
    }
    return false;
}

bool ls_match_bans_person(const ls_match *match, uint64_t person) {
    for (size_t i = 0; i < LS_ITEM_COUNT(&match->bans, ls_ban); i++) {
        if (LS_ITEMS(&match->bans, ls_ban)[i].person == person) {
            return true;
        }
    }
    return false;
}

bool ls_match_bans_name(const ls_match *match, const char *name, ls_role role) {
    for (size_t i = 0; i < LS_ITEM_COUNT(&match->bans, ls_ban); i++) {
        const ls_ban *ban = &LS_ITEMS(&match->bans, ls_ban)[i];
        if (strcmp(ban->name, name) == 0 &&
            (role == LS_ROLE(SPECTATOR) || !(ban->number & LS_SPECTATOR_BIT))) {
            return true;
        }
    }
    return false;
}

const ls_participant *ls_match_host(const ls_match *match) {
    for (uint32_t i = 0; i < match->settings.players; i++) {
        const ls_participant *occupant = match->seats[i].occupant;
        if (occupant && occupant->number == match->lobby.host) {
            return occupant;
        }
    }
    return NULL;
}

ls_pb_player ls_participant_message(const ls_participant *participant) {
    ls_pb_player player = LS_PB_INIT(PLAYER);
    player.seat = participant->seat;
    player.name = ls_pb_text(participant->name);
    player.team = participant->team;
    player.data = ls_pb_bytes(participant->data, participant->data_size);
    player.choice = ls_pb_bytes(participant->choice, participant->choice_size);
    return player;
}
