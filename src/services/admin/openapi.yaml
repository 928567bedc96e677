openapi: 3.1.0
info:
  title: lockstepd admin API
  version: "1"
  license: {name: MIT, identifier: MIT}
  description: |
    Creates and controls the rooms of a relay, or of its whole cluster. Request bodies are JSON objects of up
    to 256 KiB, and an empty body counts as `{}`. An unknown field or query parameter is an error; a field
    that is null counts as absent. Later releases may add fields to answers.

    A command is answered once a restart can no longer undo it.
servers:
  - url: http://127.0.0.1:7780
security:
  - secret: []

paths:
  /healthz:
    get:
      operationId: getHealth
      summary: Whether every worker advances
      security: []
      responses:
        "200": {$ref: "#/components/responses/Fine"}
        "503": {$ref: "#/components/responses/Error"}
  /readyz:
    get:
      operationId: getReadiness
      summary: Whether it takes new matches
      security: []
      responses:
        "200": {$ref: "#/components/responses/Fine"}
        "503": {$ref: "#/components/responses/Error"}
  /metrics:
    get:
      operationId: getMetrics
      summary: Metrics for Prometheus
      security: []
      responses:
        "200":
          description: The text format.
          content: {text/plain: {schema: {type: string}}}
        default: {$ref: "#/components/responses/Error"}

  /v1/openapi.yaml:
    get:
      operationId: getDescription
      summary: This file
      responses:
        "200":
          description: OpenAPI.
          content: {application/yaml: {schema: {type: string}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/status:
    get:
      operationId: getStatus
      summary: The relay's status, counts and rules
      responses:
        "200":
          description: The status.
          content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/drain:
    post:
      operationId: drain
      summary: Open no more matches, and exit after the last
      description: It cannot be undone.
      responses:
        "202":
          description: It drains.
          content:
            application/json:
              schema:
                type: object
                required: [repeated, rooms]
                properties:
                  repeated: {$ref: "#/components/schemas/Repeated"}
                  rooms: {type: integer, description: Lobbies and running matches as it began.}
        default: {$ref: "#/components/responses/Error"}
  /v1/reload:
    post:
      operationId: reload
      summary: Read the config and the secrets again, and apply all or nothing
      responses:
        "200":
          description: Applied. Matches keep the settings that they have.
          content:
            application/json:
              schema:
                type: object
                required: [reloads]
                properties:
                  reloads: {type: integer}
        "422": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
  /v1/relays:
    get:
      operationId: listRelays
      summary: The cluster's relays, and the state of its Redis
      responses:
        "200":
          description: Outside a cluster, nulls and no relays.
          content: {application/json: {schema: {$ref: "#/components/schemas/Cluster"}}}
        default: {$ref: "#/components/responses/Error"}

  /v1/rooms:
    get:
      operationId: listRooms
      summary: Lobbies, running matches and empty standing rooms, in the byte order of their names
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                type: object
                required: [rooms, next]
                properties:
                  rooms: {type: array, items: {$ref: "#/components/schemas/Room"}}
                  unreachable:
                    type: array
                    description: Only in a cluster. The relays that did not answer, whose rooms this page lacks.
                    items: {type: string}
                  next: {$ref: "#/components/schemas/Next"}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: createRoom
      summary: Open a lobby
      description: |
        The name must fit a room or pattern of the config, which gives every other setting. The same request
        again is answered with 200 and the same match, for as long as that match lasts or lingers. Other
        values for a room that holds a match are answered with 409.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [room]
              properties:
                room: {$ref: "#/components/schemas/Name"}
                seats:
                  type: integer
                  minimum: 1
                  maximum: 128
                  description: By default as many as the roster needs, or else the config's `players`.
                seed:
                  type: [string, integer]
                  minimum: 0
                  pattern: "^[0-9]+$"
                  description: From 0 to 2^64 - 1. Past 2^53, give a decimal string.
                metadata: {maxLength: 1024, description: "Text, or any other value as its JSON. Up to 1,024 bytes."}
                roster:
                  type: array
                  maxItems: 128
                  description: If there is one, nobody else may play.
                  items: {$ref: "#/components/schemas/Reservation"}
                tokens: {type: boolean, description: Answer with a token for each player of the roster.}
                ttl_s: {$ref: "#/components/schemas/Ttl"}
            example: {room: ranked-8841, roster: [{player: alice}, {player: bob, team: 1}], tokens: true}
      responses:
        "200": {$ref: "#/components/responses/Created"}
        "201": {$ref: "#/components/responses/Created"}
        default: {$ref: "#/components/responses/Error"}
  /v1/rooms/{room}:
    parameters: &room
      - $ref: "#/components/parameters/room"
      - $ref: "#/components/parameters/dotted_room"
    get:
      operationId: getRoom
      summary: A room and its members
      description: Its present match, or else the last one while that lingers.
      responses:
        "200":
          description: The room.
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Room"
                  - type: object
                    required: [members]
                    properties:
                      members:
                        type: array
                        description: The players in seat order, the referee, then spectators.
                        items: {$ref: "#/components/schemas/Member"}
        default: {$ref: "#/components/responses/Error"}
  /v1/rooms/{room}/start:
    parameters: *room
    post:
      operationId: startMatch
      summary: Start with the players who are there, ready or not
      requestBody: {$ref: "#/components/requestBodies/Plain"}
      responses: &done
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /v1/rooms/{room}/pause:
    parameters: *room
    post:
      operationId: pauseMatch
      summary: Pause, with no time limit; players cannot resume
      requestBody: {$ref: "#/components/requestBodies/Plain"}
      responses: *done
  /v1/rooms/{room}/resume:
    parameters: *room
    post:
      operationId: resumeMatch
      summary: Resume
      requestBody: {$ref: "#/components/requestBodies/Plain"}
      responses: *done
  /v1/rooms/{room}/speed:
    parameters: *room
    post:
      operationId: setSpeed
      summary: Set the speed, whatever the room's range for players
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [speed]
              properties:
                speed: {$ref: "#/components/schemas/Speed"}
                match: {$ref: "#/components/schemas/MatchId"}
      responses: *done
  /v1/rooms/{room}/kick:
    parameters: *room
    post:
      operationId: kickMember
      summary: Remove a member, and bar it from this match
      description: A kicked spectator is barred only from watching.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              oneOf: [{required: [player]}, {required: [seat]}]
              properties:
                player: {$ref: "#/components/schemas/Name"}
                role:
                  $ref: "#/components/schemas/Role"
                  description: Of `player`. It is needed if several members have that name, unless tokens
                    prove that they are one person.
                seat: {$ref: "#/components/schemas/Seat"}
                match: {$ref: "#/components/schemas/MatchId"}
      responses: *done
  /v1/rooms/{room}/end:
    parameters: *room
    post:
      operationId: endMatch
      summary: End the match, or close the lobby
      requestBody: {$ref: "#/components/requestBodies/Plain"}
      responses: *done
  /v1/rooms/{room}/move:
    parameters: *room
    post:
      operationId: moveMatch
      summary: Move the match to another relay of the cluster
      description: It is answered once that relay has the match.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                relay: {type: string, maxLength: 200, description: "Its address. By default, one with spare capacity."}
                match: {$ref: "#/components/schemas/MatchId"}
      responses: *done
  /v1/rooms/{room}/inputs:
    parameters: *room
    post:
      operationId: putInput
      summary: Put an input into the next frame, with seat 255
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              oneOf: [{required: [text]}, {required: [data]}]
              properties:
                text: {type: string, maxLength: 16384, description: "Sent as UTF-8, of up to 16,384 bytes."}
                data: {type: string, contentEncoding: base64, description: "Up to 16,384 bytes."}
                key:
                  $ref: "#/components/schemas/Name"
                  description: An input with one of the match's last 64 keys is not put in again.
                match: {$ref: "#/components/schemas/MatchId"}
      responses: *done

  /v1/tokens:
    post:
      operationId: mintToken
      summary: Mint a join token
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [player]
              description: Needs `room` or `queue`. A queue's token has no `seat` or `match`.
              properties:
                room: {$ref: "#/components/schemas/Name"}
                queue: {$ref: "#/components/schemas/Name"}
                player: {$ref: "#/components/schemas/Name"}
                role: {$ref: "#/components/schemas/Role"}
                seat: {$ref: "#/components/schemas/Seat"}
                team: {$ref: "#/components/schemas/Team"}
                data: {$ref: "#/components/schemas/PlayerData"}
                match: {$ref: "#/components/schemas/MatchId"}
                ttl_s: {$ref: "#/components/schemas/Ttl"}
      responses:
        "200":
          description: The token.
          content: {application/json: {schema: {$ref: "#/components/schemas/Token"}}}
        default: {$ref: "#/components/responses/Error"}

  /v1/replays:
    get:
      operationId: listReplays
      summary: Replays, newest first
      description: A page that takes much reading may be short, or empty, and still have a next one. In a
        cluster, a replay is only on the relay where its match ended, which `match.ended` names in `relay`.
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
        - {name: room, in: query, schema: {$ref: "#/components/schemas/Name"}}
        - {name: match, in: query, schema: {$ref: "#/components/schemas/MatchId"}}
        - name: search
          in: query
          description: A part of the room's name or a player's, or 6 or more digits of the match's id, in any
            letter case.
          schema: {type: string, maxLength: 64}
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                type: object
                required: [replays, next]
                properties:
                  replays: {type: array, items: {$ref: "#/components/schemas/Replay"}}
                  next: {$ref: "#/components/schemas/Next"}
        default: {$ref: "#/components/responses/Error"}
  /v1/replays/{name}:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: getReplay
      summary: One replay, read to its end
      responses:
        "200":
          description: The replay.
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Replay"
                  - type: object
                    required: [info]
                    properties:
                      info: {type: object, description: What `lockstepctl replay info --json` prints.}
        default: {$ref: "#/components/responses/Error"}
  /v1/replays/{name}/download:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: downloadReplay
      summary: The replay's file, as far as it is written
      responses:
        "200":
          description: An .lsr file.
          content: {application/octet-stream: {}}
        default: {$ref: "#/components/responses/Error"}

components:
  securitySchemes:
    secret: {type: http, scheme: bearer, description: "The text of STATE_DIR/admin.secret."}

  parameters:
    room:
      name: room
      in: path
      required: true
      description: Percent-encoded, `/` too.
      schema: {$ref: "#/components/schemas/Name"}
    dotted_room:
      name: room
      in: query
      description: The room, if the path has `-` in its place. Browsers remove `.` and `..` from a path.
      schema: {$ref: "#/components/schemas/Name"}
    name: {name: name, in: path, required: true, schema: {type: string}}
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 500, default: 100}}
    after: {name: after, in: query, description: The last page's `next`., schema: {type: string}}

  requestBodies:
    Plain:
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            properties:
              match: {$ref: "#/components/schemas/MatchId"}

  responses:
    Fine:
      description: It is.
      content:
        application/json:
          schema: {type: object, required: [status], properties: {status: {const: ok}}}
    Done:
      description: Done.
      content:
        application/json:
          schema:
            type: object
            required: [room, match, repeated]
            properties:
              room: {$ref: "#/components/schemas/Name"}
              match: {$ref: "#/components/schemas/MatchId"}
              repeated: {$ref: "#/components/schemas/Repeated"}
              relay: {type: string, description: "For a move: the relay that has the match."}
              sequence: {type: integer, description: "For an input: its number among the server's, from 1."}
    Created:
      description: 201 if this request opened the lobby, and 200 if an earlier one did.
      content:
        application/json:
          schema:
            type: object
            required: [room, match, repeated, seats, seed]
            properties:
              room: {$ref: "#/components/schemas/Name"}
              match: {$ref: "#/components/schemas/MatchId"}
              repeated: {$ref: "#/components/schemas/Repeated"}
              relay: {type: string, description: Only in a cluster. The relay that has the room.}
              seats: {type: integer}
              seed: {type: string, pattern: "^[0-9]+$"}
              tokens:
                type: array
                description: If asked for. In the roster's order, and good for this match alone.
                items: {$ref: "#/components/schemas/Token"}
    Error:
      description: A failure.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}

  schemas:
    Name:
      type: string
      minLength: 1
      maxLength: 64
      description: 1 to 64 bytes of UTF-8, without control characters.
    MatchId:
      type: string
      pattern: "^[0-9a-f]{32}$"
      description: A match's id. A request that gives one is for that match alone.
    Seat: {type: integer, minimum: 0, maximum: 127}
    Team: {type: integer, minimum: 0, maximum: 4294967295}
    Role: {enum: [player, spectator, referee]}
    Access: {enum: [token, open]}
    Speed: {type: number, minimum: 0.25, maximum: 8, description: A factor; 1 is normal.}
    Share: {type: number, minimum: 0, maximum: 1}
    PlayerData:
      maxLength: 512
      description: For the roster, such as a loadout. Text, or any other value as its JSON. Up to 512 bytes.
    Ttl:
      type: integer
      minimum: 1
      maximum: 315360000
      default: 3600
      description: Seconds for which a token can be used to join.
    Repeated: {type: boolean, description: "It was so already, and nothing changed."}
    Next: {type: [string, "null"], description: "Give it as `after` for the next page; null on the last."}

    Error:
      type: object
      required: [code, message]
      properties:
        code:
          enum:
            - bad_json # 400
            - bad_field # 400
            - bad_parameter # 400
            - unauthorized # 401
            - not_found # 404: no such route
            - unknown_room # 404: nothing in the config fits the name
            - no_match # 404: the room is empty, or holds another match
            - unknown_member # 404
            - unknown_replay # 404
            - method_not_allowed # 405
            - room_exists # 409
            - wrong_phase # 409
            - not_moved # 409: the move began, and was undone
            - too_large # 413
            - invalid # 422: the room's settings do not allow it
            - bad_config # 422
            - try_later # 429
            - internal # 500
            - draining # 503
            - server_full # 503
            - cannot_record # 503: the disk is full, fails or does not answer
            - not_synced # 503: the command was accepted, but is not on the disk yet
            - unavailable # 503: it starts or stops
            - stalled # 503: a worker does not answer
            - cluster_unavailable # 503: Redis or the room's relay does not answer
        message: {type: string, description: A phrase for people.}
        field: {type: string, description: "The field or parameter at fault, such as `roster[1].seat`."}
        mistakes: {type: array, items: {type: string}, description: With `bad_config`.}

    Reservation:
      type: object
      additionalProperties: false
      required: [player]
      properties:
        player: {$ref: "#/components/schemas/Name"}
        seat:
          $ref: "#/components/schemas/Seat"
          description: By default the lowest that no other entry has.
        team: {$ref: "#/components/schemas/Team"}
        data: {$ref: "#/components/schemas/PlayerData"}

    Token:
      type: object
      required: [player, seat, token, expires_unix_s]
      properties:
        player: {$ref: "#/components/schemas/Name"}
        seat: {type: [integer, "null"]}
        token: {type: string}
        expires_unix_s: {type: integer}

    Cluster:
      type: object
      required: [relay, redis, problem, relays]
      properties:
        relay: {type: [string, "null"], description: The address of the relay that answers.}
        redis: {enum: [ok, down, full, null]}
        problem: {type: [string, "null"], description: "What is misconfigured, such as a secret that differs."}
        relays:
          type: array
          description: The living relays as last seen, this one too, by address.
          items:
            type: object
            required: [address, websocket, workers, members, open]
            properties:
              address: {type: string, description: Its `cluster.advertise`.}
              websocket: {type: [string, "null"]}
              workers: {type: integer}
              members: {type: integer}
              open: {type: boolean, description: It takes new rooms.}

    Status:
      type: object
      required: [version, protocol, started_unix_s, uptime_s, healthy, ready, draining, workers, rooms,
                 lobbies, members, spectators, connections, max_rooms, max_members, totals, reloads,
                 last_reload_failed, rules, relay_key, players_waiting]
      properties:
        version: {type: string}
        protocol: {type: integer}
        started_unix_s: {type: integer}
        uptime_s: {type: integer}
        relay_key: {type: string, description: The public key that a game may pin.}
        healthy: {type: boolean, description: As /healthz.}
        ready: {type: boolean, description: As /readyz.}
        draining: {type: boolean}
        workers: {type: integer}
        rooms: {type: integer, description: Lobbies and running matches.}
        lobbies: {type: integer}
        members: {type: integer, description: Spectators too.}
        spectators: {type: integer}
        players_waiting: {type: integer, description: Players in the queues' lobbies that are not private.}
        connections: {type: integer}
        max_rooms: {type: integer}
        max_members: {type: integer}
        totals:
          type: object
          description: Since the process started.
          required: [matches_started, matches_ended, frames, inputs, stalls, desyncs, unrecorded,
                     datagrams_rejected, kernel_drops, received_bytes, sent_bytes]
          additionalProperties: {type: integer}
        reloads: {type: integer}
        last_reload_failed: {type: boolean}
        cluster:
          $ref: "#/components/schemas/Cluster"
          description: Only in a cluster, and while the workers answer. The other fields are of this relay alone.
        rules:
          type: array
          description: The config's rooms and patterns.
          items:
            type: object
            required: [name, pattern, seats, tick_rate, access, api_only, queue]
            properties:
              name: {$ref: "#/components/schemas/Name"}
              pattern: {type: boolean}
              seats: {type: integer}
              tick_rate: {type: integer}
              access: {$ref: "#/components/schemas/Access"}
              api_only: {type: boolean}
              queue: {type: [string, "null"]}

    Room:
      type: object
      required: [room, rule, phase, match, access, seed, tick_rate, seats, game_version, metadata, players,
                 connected, spectators, frames, played_ms, speed, paused, recorded, replay, out_of_step,
                 worst, first_out_of_step, sides, struggling, queue, attributes, code, host, host_seat,
                 private, locked]
      properties:
        room: {$ref: "#/components/schemas/Name"}
        relay: {type: [string, "null"], description: Only in a cluster. The relay that has it; null if it is empty.}
        rule: {type: string, description: The config's name or pattern for it.}
        phase:
          enum: [empty, lobby, running, ended]
          description: An empty room is a standing one of the config that holds no match.
        match: {anyOf: [{$ref: "#/components/schemas/MatchId"}, {type: "null"}]}
        access: {$ref: "#/components/schemas/Access"}
        seed: {type: [string, "null"], pattern: "^[0-9]+$"}
        tick_rate: {type: integer}
        seats: {type: integer}
        game_version: {type: string}
        metadata: {type: string}
        queue: {type: [string, "null"], description: The queue that made the room.}
        attributes: {type: string, description: "Those of the search that made it, as in `map=desert,mode=duel`."}
        code: {type: [string, "null"], description: The invite code of a queue's room. It lets anybody in.}
        host: {type: [string, "null"], description: "The host's name, which other guests may have too."}
        host_seat: {type: [integer, "null"]}
        private: {type: boolean, description: Only its code leads to it.}
        locked: {type: boolean, description: It takes nobody new.}
        players: {type: integer}
        connected: {type: integer, description: Of the players.}
        spectators: {type: integer}
        frames: {type: integer}
        played_ms: {type: integer}
        speed: {$ref: "#/components/schemas/Speed"}
        paused: {type: boolean}
        recorded: {type: boolean}
        replay: {type: [string, "null"], description: Its name under /v1/replays.}
        out_of_step: {type: integer, description: Players who are `suspected` or `diverged`.}
        worst:
          description: The player who is furthest behind.
          anyOf: [{$ref: "#/components/schemas/Member"}, {type: "null"}]
        first_out_of_step:
          description: The lowest seat that is `diverged`, or else the lowest that is `suspected`.
          anyOf: [{$ref: "#/components/schemas/Member"}, {type: "null"}]
        sides:
          type: array
          description: While hashes differ and none has a majority, the seats of each side. Otherwise empty.
          items: {type: array, items: {$ref: "#/components/schemas/Seat"}}
        struggling:
          type: array
          maxItems: 4
          description: The players who are away, 250 ms behind, or at 200 ms of round trip or 5% of loss,
            worst first.
          items: {$ref: "#/components/schemas/Member"}

    Member:
      type: object
      required: [name, role, seat, team, platform, joined, connected, ready, progress, address, transport,
                 round_trip_us, loss_up, loss_down, frames_behind, disconnects, inputs, standing,
                 differed_frame, checked_frame, reported]
      properties:
        name: {type: string}
        role: {$ref: "#/components/schemas/Role"}
        seat: {type: [integer, "null"], description: Null but for a player.}
        team: {$ref: "#/components/schemas/Team"}
        platform: {type: string}
        joined: {type: boolean, description: False for a seat of the roster that nobody has yet.}
        connected: {type: boolean}
        ready: {type: boolean}
        progress: {type: integer, description: "Of loading, as the game reports it."}
        address: {type: [string, "null"]}
        transport: {enum: [udp, websocket, null]}
        round_trip_us: {type: integer}
        loss_up: {$ref: "#/components/schemas/Share"}
        loss_down: {$ref: "#/components/schemas/Share"}
        frames_behind: {type: integer, description: "Due to it, and not acknowledged."}
        disconnects: {type: integer}
        inputs: {type: integer}
        standing:
          enum: [unchecked, in_step, suspected, diverged]
          description: A member is `unchecked` until its hash has been compared with another's. Where hashes
            differ and none has a majority, the players of every side are `suspected`.
        differed_frame: {type: [integer, "null"]}
        checked_frame: {type: [integer, "null"], description: The last frame whose hash was compared.}
        reported: {type: boolean, description: It has reported a result.}

    Replay:
      type: object
      required: [name, match, room, started_unix_ms, bytes, state, players, frames, end, verdict]
      properties:
        name: {type: string}
        match: {anyOf: [{$ref: "#/components/schemas/MatchId"}, {type: "null"}]}
        room: {type: [string, "null"], description: Null if the file's start cannot be read.}
        started_unix_ms: {type: [integer, "null"]}
        bytes: {type: integer}
        state:
          enum: [running, whole, cut, damaged, unreadable]
        players: {type: array, items: {type: string}, description: "Every player's name, late joiners too."}
        frames: {type: [integer, "null"], description: Null while it runs.}
        end:
          type: [object, "null"]
          required: [cause, outcome, result]
          properties:
            cause: {type: string, examples: [result, time_limit, abandoned, desync, interrupted, operator]}
            outcome: {enum: [agreed, disputed, unconfirmed, abandoned]}
            result: {$ref: "#/components/schemas/Result"}
            reports: {type: array, items: {type: object}, description: Each member's `seat` and `result`.}
        verdict:
          type: [object, "null"]
          description: The verifier's, as in the webhook. Null without one, or until it has run.
          required: [status, frame, hash, result, hashes_compared, results_compared, diverged, failure, detail]
          properties:
            status: {enum: [confirmed, diverged, unchecked, failed]}
            frame: {type: [integer, "null"]}
            hash: {type: [string, "null"]}
            result: {$ref: "#/components/schemas/Result"}
            hashes_compared: {type: integer}
            results_compared: {type: integer}
            diverged:
              type: array
              items: {type: object, description: "`seat`, `name`, `frame` and `false_result`."}
            failure: {type: [string, "null"], examples: [not_run, exit_status, timeout]}
            detail: {type: [string, "null"]}

    Result:
      type: [object, "null"]
      required: [data]
      properties:
        data: {type: string, contentEncoding: base64}
        text: {type: string, description: If the bytes are UTF-8.}
