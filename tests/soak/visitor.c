#include "visitor.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

#include "crypto/token.h"
#include "report.h"

#define TOKEN_LIFE_S 600
#define CONNECT_TIMEOUT_MS 30000 /* for a busy machine */

static void require(const visitor *self, lockstep_status status) {
    if (status != LOCKSTEP_OK) {
        soak_fail("visitor-%u in %s: %s", self->game.player, self->game.history->room,
                  lockstep_status_text(status));
    }
}

void visitor_init(visitor *self, history *shared, bool predicts, bool uses_websocket) {
    static uint32_t last_player;
    *self = (visitor){.uses_websocket = uses_websocket,
                      .websocket = {.descriptor = -1},
                      .game = {.history = shared, .player = ++last_player, .predicts = predicts}};
    require(self, lockstep_guest_load(NULL, self->guest));
}

void visitor_dial(visitor *self, uint16_t port) {
    websocket_close(&self->websocket);
    lockstep_socket_close(self->socket);
    self->port = port;
    self->websocket = (websocket){.port = port, .descriptor = -1};
    if (!self->uses_websocket) {
        char address[32];
        snprintf(address, sizeof address, "127.0.0.1:%u", port);
        require(self, lockstep_socket_open(self->client, address, &self->socket));
    }
}

static void open_client(visitor *self, entrance way, lockstep_client_options options) {
    char player[LOCKSTEP_NAME_MAX + 1];
    snprintf(player, sizeof player, "visitor-%u", self->game.player);
    options.player = player;
    options.room = way.search.queue ? NULL : self->game.history->room;
    options.spectate = way.spectates;
    options.connect_timeout_ms = CONNECT_TIMEOUT_MS;
    way.search.guest = self->guest;
    require(self, lockstep_client_search(&options, way.search.queue ? &way.search : NULL, &self->client));
    lockstep_client_set_ready(self->client, true);
    visitor_dial(self, way.port);
}

void visitor_arrive(visitor *self, entrance way) {
    lockstep_client_options options = lockstep_client_defaults();
    char token[LOCKSTEP_TOKEN_MAX + 1];
    if (way.secret) {
        uint64_t now_s = (uint64_t)time(NULL);
        ls_claims claims = {.issued_s = now_s, .expires_s = now_s + TOKEN_LIFE_S};
        snprintf(claims.room, sizeof claims.room, "%s", self->game.history->room);
        snprintf(claims.player, sizeof claims.player, "visitor-%u", self->game.player);
        if (ls_token_mint(&claims, (ls_bytes){(const uint8_t *)way.secret, strlen(way.secret)}, token)) {
            soak_fail("cannot mint a token");
        }
        options.token = token;
    }
    options.snapshots = true;
    self->game.sent = 0;
    open_client(self, way, options);
}

void visitor_return(visitor *self, entrance way) {
    char ticket[LOCKSTEP_TICKET_SIZE];
    require(self, lockstep_client_ticket(self->client, ticket));
    visitor_vanish(self);
    ++*soak_figure("returns");
    lockstep_client_options options = lockstep_client_defaults();
    options.ticket = way.search.queue ? NULL : ticket;
    way.search = (lockstep_search){.queue = way.search.queue, .kind = LOCKSTEP_SEARCH_RETURN};
    open_client(self, way, options);
    self->has_joined = true;
}

void visitor_leave(visitor *self) {
    lockstep_client_leave(self->client);
    self->has_left = true;
}

void visitor_vanish(visitor *self) {
    game_stop(&self->game);
    websocket_close(&self->websocket);
    lockstep_socket_close(self->socket);
    lockstep_client_destroy(self->client);
    self->socket = NULL;
    self->client = NULL;
    self->has_joined = self->has_left = false;
    self->closed_for = LOCKSTEP_REASON_NONE;
}

bool visitor_is_playing(const visitor *self) {
    return self->game.frames > 0 && !self->has_left;
}

bool visitor_is_settled(const visitor *self) {
    return visitor_is_playing(self) && self->game.echoed == self->game.sent;
}

static void take_event(visitor *self, const lockstep_event *event) {
    if (event->type == LOCKSTEP_EVENT_JOINED) {
        self->has_joined = true;
        ++*soak_figure("joins");
    } else if (event->type == LOCKSTEP_EVENT_RECONNECTED) {
        ++*soak_figure(self->uses_websocket ? "websocket_reconnects" : "udp_reconnects");
    } else if (event->type == LOCKSTEP_EVENT_SNAPSHOT) {
        game_load(&self->game, self->client, event->snapshot);
    } else if (event->type == LOCKSTEP_EVENT_DESYNC) {
        soak_fail("the relay found a desync in %s", self->game.history->room);
    } else if (event->type == LOCKSTEP_EVENT_CLOSED) {
        self->closed_for = event->reason;
    }
}

static void pump(visitor *self) {
    if (self->uses_websocket) {
        websocket_pump(&self->websocket, self->client);
    } else {
        lockstep_socket_pump(self->socket);
    }
}

void visitor_run(visitor *self, bool acts) {
    pump(self);
    for (const lockstep_event *event = NULL; (event = lockstep_client_poll(self->client));) {
        take_event(self, event);
    }
    game_run(&self->game, self->client, acts && visitor_is_playing(self) && !self->closed_for);
    pump(self);
}
