-- The cluster's store, as one Redis script. Each worker of each relay, a node, calls it with a batch of
-- operations. Arguments and replies are flat lists of records: a count of fields, a name, and the rest.
--
-- Keys, after the prefix:
--   meta        hash: since when the store has been in use without a break, and the feed's last number
--   nodes       set of nodes, each "ADDRESS WORKER INCARNATION"
--   node:NODE   hash: its lease, its last serial, and what it says of itself
--   owned:NODE  set of its matches
--   match:ID    hash: epoch, owner and heir, and how much of the two files counts
--   state:ID, replay:ID   the match's files
--   name:ROOM   the room's latest match
--   hold:ROOM   the node that may open the room, for a few seconds
--   spent:ROOM  a SpentRoom, until it expires
--   games, feed, withdrawn   the matchmaker's listings, the order of their changes, and when each went
local LEASE_MS = 1000 -- a node that has been silent this long can be succeeded
local SUSPECT_MS = 400 -- nobody is sent to one that has been silent this long
local ORPHAN_MS = 5000 -- after this long its matches are handed out, though no player has asked
local BREAK_MS = 500 -- with no node heard for this long, it is the store that was away
local GRACE_MS = 2000 -- for which it then waits for the nodes to come back
local HOLD_MS = 5000
local WITHDRAWN_MS = 60000
local TOMBSTONE_MS = 7 * 24 * 3600 * 1000
local BATCH = 256
local ORPHANS = 16

local prefix, me, serial, acknowledged = ARGV[1], ARGV[2], tonumber(ARGV[3]), tonumber(ARGV[4])
local time = redis.call("TIME")
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local reply = {}
local is_full = false
local stamp_of_batch = me .. " " .. ARGV[3]
local told = {} -- the matches that this batch names

local function text(value)
    return type(value) == "number" and string.format(value < 2 ^ 31 and "%d" or "%.0f", value) or value or ""
end

local function say(...)
    local count, fields, at = select("#", ...), { ... }, #reply + 1
    reply[at] = text(count)
    for i = 1, count do
        reply[at + i] = text(fields[i])
    end
end

local function call(command, key, ...)
    return redis.call(command, prefix .. key, ...)
end

-- ---- Nodes ----

local function address_of(node)
    return string.match(node, "^%S+")
end

local function silence_of(node)
    return now - (tonumber(call("HGET", "node:" .. node, "heard")) or 0)
end

local function is_young()
    local meta = call("HMGET", "meta", "heard", "since")
    return not meta[1] or now - meta[1] > BREAK_MS or now - meta[2] < GRACE_MS
end

local function is_dead(node)
    return silence_of(node) > LEASE_MS and not is_young()
end

-- Returns the fields of a reply that send somebody to the node.
local function send_to(node)
    local relay = call("HMGET", "node:" .. node, "address", "websocket")
    return "there", relay[1], relay[2]
end

-- `secrets` is a list of KIND=FINGERPRINT. Returns a kind of which both have some, and none in common.
local function differing_kind(mine, theirs)
    local agrees = {}
    for kind, fingerprint in string.gmatch(mine, "(%a+)=(%x+)") do
        if string.find(theirs, kind .. "=", 1, true) then
            agrees[kind] = agrees[kind] or string.find(theirs, kind .. "=" .. fingerprint, 1, true) ~= nil
        end
    end
    for _, kind in ipairs({ "ticket", "token", "webhook" }) do
        if agrees[kind] == false then
            return kind
        end
    end
end

local function may_enter(secrets)
    for _, node in ipairs(call("SMEMBERS", "nodes")) do
        local kind = differing_kind(secrets, call("HGET", "node:" .. node, "secrets") or "")
        if kind and silence_of(node) <= LEASE_MS and address_of(node) ~= address_of(me) then
            say("secrets", kind, address_of(node))
            return false
        end
    end
    return true
end

-- ---- Matches ----

local function read_match(id)
    local m = call("HMGET", "match:" .. id, "epoch", "owner", "heir", "given", "state", "size", "held", "stamp")
    return { epoch = tonumber(m[1]), owner = m[2], heir = m[3], is_given = m[4], state = tonumber(m[5]) or 0,
             size = tonumber(m[6]) or 0, held = tonumber(m[7]) or 0, stamp = m[8] }
end

local function set_owner(id, match, epoch)
    if match.owner then
        call("SREM", "owned:" .. match.owner, id)
    end
    call("SADD", "owned:" .. me, id)
    call("HSET", "match:" .. id, "epoch", text(epoch), "owner", me)
    call("HDEL", "match:" .. id, "heir", "given")
end

local function drop_copy(id, match)
    redis.call("DEL", prefix .. "state:" .. id, prefix .. "replay:" .. id)
    call("HDEL", "match:" .. id, "state", "size", "held", "heir", "given")
    match.state, match.size, match.held = 0, 0, 0
end

local function list_game(id, listing)
    if listing ~= "-" then
        call("HSET", "games", id, listing)
        call("ZREM", "withdrawn", id)
    elseif call("HDEL", "games", id) == 1 then
        call("ZADD", "withdrawn", text(now), id)
    else
        return
    end
    call("ZADD", "feed", text(call("HINCRBY", "meta", "feed", 1)), id)
end

-- A match that another node has loaded leaves its epoch behind, so that neither a former owner nor a late heir
-- can bring it back.
local function drop_match(id, match)
    local room, was_loaded = unpack(call("HMGET", "match:" .. id, "room", "loaded"))
    if room and call("GET", "name:" .. room) == id then
        call("DEL", "name:" .. room)
    end
    drop_copy(id, match)
    list_game(id, "-")
    call("SREM", "owned:" .. match.owner, id)
    call("DEL", "match:" .. id)
    if match.epoch > 1 or was_loaded then
        call("HSET", "match:" .. id, "epoch", text(match.epoch))
        call("PEXPIRE", "match:" .. id, text(TOMBSTONE_MS))
    end
end

local function is_fenced(match, epoch)
    local is_ours = match.owner and address_of(match.owner) == address_of(me)
    return match.epoch and (match.epoch > epoch or (match.epoch == epoch and not is_ours))
end

-- Writes both files, or with an empty `state_at` only a piece of the replay, which does not count yet.
local function write_copy(id, match, replay_at, replay, state_at, state)
    if replay_at > match.held or (tonumber(state_at) or 0) > match.state then
        return "again"
    end
    if match.held == 0 and match.size > 0 then
        drop_copy(id, match)
    end
    if replay ~= "" then
        call("SETRANGE", "replay:" .. id, text(replay_at), replay)
        match.held = replay_at + #replay
    end
    if state_at == "0" then
        call("SET", "state:" .. id, state)
    elseif state ~= "" then
        call("SETRANGE", "state:" .. id, state_at, state)
    end
    if state_at ~= "" then
        match.state, match.size = state_at + #state, replay_at + #replay
    end
    call("HSET", "match:" .. id, "state", text(match.state), "size", text(match.size), "held", text(match.held),
         "stamp", stamp_of_batch)
    return "stored"
end

local operations = {}

-- The owner's only way to write. It succeeds only under the present epoch, and so also confirms that.
-- `copy` is "write", "keep", "drop", or "try", which drops the copy if it cannot be written.
-- A relay that has restored the match from its disk yields to a copy of at least `yield_size` bytes.
function operations.put(id, epoch, yield_size, copy, replay_at, replay, state_at, state, heir)
    told[id] = true
    local match = read_match(id)
    epoch = tonumber(epoch)
    if is_fenced(match, epoch) or (yield_size ~= "" and match.owner ~= me and match.epoch == epoch and
                                   match.state > 0 and match.size >= tonumber(yield_size)) then
        return say("put", id, "lost", 0)
    end
    if match.owner ~= me or match.epoch ~= epoch then
        match.held = 0 -- the copy may differ from this owner's files, but serves until they are written
        call("HSET", "match:" .. id, "held", "0")
        call("PERSIST", "match:" .. id)
        set_owner(id, match, epoch)
    end
    local status = "kept"
    if copy == "drop" or (copy == "try" and is_full) then
        drop_copy(id, match)
        status = "dropped"
    elseif copy ~= "keep" then
        status = is_full and "full" or write_copy(id, match, tonumber(replay_at), replay, state_at, state)
    end
    if heir ~= "" and (status == "stored" or status == "kept") then
        call("HSET", "match:" .. id, "heir", heir, "given", "1")
    elseif match.heir or status ~= "stored" then
        -- The owner may now take back players whom an heir has counted, so what that heir loaded is void.
        call("HDEL", "match:" .. id, "heir", "given")
        call("HSET", "match:" .. id, "stamp", stamp_of_batch)
    end
    say("put", id, status, match.held)
end

-- Follows a put, when anything but the files has changed.
function operations.describe(id, room, route, stem, is_latest, has_ended, listing)
    if call("HGET", "match:" .. id, "owner") ~= me then
        return
    end
    call("HSET", "match:" .. id, "room", room, "route", route, "stem", stem, "ended", has_ended)
    list_game(id, listing)
    local named = call("GET", "name:" .. room)
    local other = named and call("HMGET", "match:" .. named, "owner", "ended") or {}
    if is_latest == "1" and (not other[1] or other[1] == me or (other[2] == "1" and has_ended == "0")) then
        call("SET", "name:" .. room, id)
    end
end

function operations.forget(id)
    local match = read_match(id)
    if match.owner == me then
        drop_match(id, match)
    end
end

function operations.spend(room, record, seconds, overwrites)
    if overwrites == "1" then
        call("SET", "spent:" .. room, record, "EX", seconds)
    else
        call("SET", "spent:" .. room, record, "EX", seconds, "NX")
    end
end

-- ---- Succession ----
--
-- A match has at most one heir. The heir loads the copy and admits the players, but owns nothing until `take`
-- has raised the epoch. An owner that comes back before then ends the succession.

local function is_inheritable(match)
    return match.is_given or is_dead(match.owner)
end

local function has_heir(match)
    return match.heir and not is_dead(match.heir) and is_inheritable(match)
end

-- Where somebody who asks for the match is to go. Returns nothing if the match is gone.
local function route(id, match, successor)
    local node = has_heir(match) and match.heir or match.owner
    if node == me then
        return node == match.owner and "here" or "load", id
    elseif not is_dead(node) then
        if silence_of(node) > SUSPECT_MS or address_of(node) == address_of(me) then
            return "wait"
        end
        return send_to(node)
    elseif match.state > 0 and (successor == "" or is_full) then
        return "full"
    elseif match.state > 0 and successor ~= me then
        if silence_of(successor) > SUSPECT_MS then
            return "wait"
        end
        return send_to(successor)
    elseif match.state > 0 then
        call("HSET", "match:" .. id, "heir", me)
        list_game(id, call("HGET", "games", id) or "-")
        return "load", id
    elseif silence_of(node) < ORPHAN_MS and call("HGET", "match:" .. id, "ended") ~= "1" then
        return "wait"
    end
    drop_match(id, match)
end

local function find(room, id, place, successor)
    local named = id ~= "" and id or call("GET", "name:" .. room)
    local match = named and read_match(named) or {}
    local status, first, second
    if match.owner then
        status, first, second = route(named, match, successor)
    end
    if status == "here" then
        place = place ~= "" and me or ""
    elseif status then
        return status, first, second
    elseif is_young() then
        return "wait"
    else
        local holder = id == "" and call("GET", "hold:" .. room)
        -- The holder itself may pass the name on. If it has become full, each retry would otherwise renew its hold.
        place = holder and holder ~= me and silence_of(holder) <= LEASE_MS and holder or place
        place = (place == "" or silence_of(place) <= LEASE_MS) and place or me
    end
    if place == "" then
        return "here"
    elseif is_full and not status then
        return "full"
    end
    call("SET", "hold:" .. room, place, "PX", text(HOLD_MS))
    if place == me then
        return "here"
    end
    return send_to(place)
end

-- Looks for a match by its id, or else for a room's latest. If `place` names a node, a free name is held for it.
-- `successor` is a node with spare capacity, if there is one, for a match whose owner is dead.
function operations.find(room, id, place, successor)
    local status, first, second = find(room, id, place, successor)
    say("find", room, id, status, first, second, call("GET", "spent:" .. room))
end

-- Gives the heir `size` bytes of the replay, and with the last of them the state.
function operations.load(room, key, id, offset, size)
    local match = read_match(id)
    if match.heir ~= me or match.state == 0 then
        return say("load", room, key, "")
    end
    call("HSET", "match:" .. id, "loaded", "1")
    local last = math.min(offset + size, match.size) - 1
    local piece = last >= tonumber(offset) and call("GETRANGE", "replay:" .. id, offset, text(last))
    local state = last + 1 == match.size and call("GETRANGE", "state:" .. id, "0", text(match.state - 1))
    say("load", room, key, match.stamp, piece, state, match.epoch, call("HGET", "match:" .. id, "stem"))
end

-- The heir asks whether it still is the heir, and with `wants` takes the match that it has loaded.
function operations.take(id, epoch, stamp, wants)
    told[id] = true
    local match = read_match(id)
    epoch = tonumber(epoch)
    local is_heir = match.heir == me and match.stamp == stamp and match.epoch == epoch and is_inheritable(match)
    local is_forgotten = not match.epoch or match.epoch < epoch
    if match.owner == me and match.epoch == epoch + 1 then
        say("take", id, "taken")
    elseif wants == "1" and (is_heir or is_forgotten) then
        if is_forgotten then
            drop_copy(id, match)
        end
        set_owner(id, match, epoch + 1)
        say("take", id, "taken", match.is_given and "given" or "seized", address_of(match.owner or ""))
    elseif is_heir or is_forgotten then
        say("take", id, "heir", select(2, send_to(match.owner or me)))
    else
        if match.heir == me then
            call("HDEL", "match:" .. id, "heir", "given")
        end
        say("take", id, "lost")
    end
end

-- ---- Heartbeats ----

local function offer_orphans(node, index, count)
    for _, id in ipairs(call("SRANDMEMBER", "owned:" .. node, text(ORPHANS * count))) do
        local match = read_match(id)
        local names = call("HMGET", "match:" .. id, "room", "route")
        if match.owner ~= node then
            call("SREM", "owned:" .. node, id)
        elseif match.state == 0 or not names[1] then
            drop_match(id, match)
        elseif names[2] % count == index and (match.heir == me or not has_heir(match)) then
            say("orphan", names[1], id)
        end
    end
end

-- Publishes what the node says of itself, lists the others, and clears up after the dead.
function operations.survey(websocket, index, count, is_open, members, secrets)
    call("SADD", "nodes", me)
    call("HSET", "node:" .. me, "address", address_of(me), "websocket", websocket, "index", index, "count", count,
         "open", is_open, "members", members, "secrets", secrets)
    for _, node in ipairs(call("SMEMBERS", "nodes")) do
        if not is_dead(node) then
            local n = call("HMGET", "node:" .. node, "address", "websocket", "index", "count", "open", "members")
            say("node", node, n[1], n[2], n[3], n[4], silence_of(node) <= SUSPECT_MS and n[5], n[6])
        elseif call("EXISTS", "owned:" .. node) == 0 then
            call("SREM", "nodes", node)
            call("DEL", "node:" .. node)
        elseif silence_of(node) > ORPHAN_MS then
            offer_orphans(node, tonumber(index), tonumber(count))
        end
    end
    for _, id in ipairs(call("ZRANGEBYSCORE", "withdrawn", "0", text(now - WITHDRAWN_MS), "LIMIT", "0", text(BATCH))) do
        call("ZREM", "withdrawn", id)
        call("ZREM", "feed", id)
    end
    say("surveyed")
end

-- Gives the listings that have changed since the number `after`, and says so if those are all.
function operations.beat(after)
    local heard = tonumber(call("HGET", "meta", "heard"))
    if not heard or now - heard > BREAK_MS then
        call("HSET", "meta", "since", text(now))
    end
    call("HSET", "meta", "heard", text(now))
    local changes = call("ZRANGEBYSCORE", "feed", "(" .. after, "+inf", "WITHSCORES", "LIMIT", "0", text(BATCH))
    for i = 1, #changes, 2 do
        local match = read_match(changes[i])
        local is_stalled = match.heir and not match.is_given
        say("game", changes[i], changes[i + 1], call("HGET", "games", changes[i]), is_stalled and "1")
    end
    if #changes < 2 * BATCH then
        say("fed")
    end
end

-- ---- The batch ----

-- A full Redis refuses a script's first write, unless that frees memory, and allows all that follow. Small
-- records thus stay writable, so that matches can end and free their copies.
is_full = redis.pcall("SET", prefix .. "probe", "").err ~= nil
call("DEL", "probe")

local last = call("HMGET", "node:" .. me, "serial", "heard", "lapsed")
if serial <= (tonumber(last[1]) or 0) then
    return { "1", "stale" } -- the node gave up on this batch, and a later one has overtaken it
end
local has_lapsed = not last[1] or tonumber(last[1]) < acknowledged or now - last[2] > LEASE_MS or last[3] == "1"
if has_lapsed and not may_enter(ARGV[5]) then
    return reply
end
call("SADD", "nodes", me)
-- A node that the store has forgotten things of, or that may have been succeeded, must tell all again. The store
-- says so until the node does, since a reply can be lost.
local must_start_over = has_lapsed and acknowledged > 0
call("HSET", "node:" .. me, "serial", ARGV[3], "heard", text(now), "lapsed", must_start_over and "1" or "0")
if must_start_over then
    return { "1", "lapsed" }
end
say("done", is_full and "1" or "0")
local at = 6
while at <= #ARGV do
    local count = tonumber(ARGV[at])
    operations[ARGV[at + 1]](unpack(ARGV, at + 2, at + count))
    at = at + count + 1
end
-- A store that has gone back in time may hold matches which the node has finished since.
for _, id in ipairs(acknowledged == 0 and call("SMEMBERS", "owned:" .. me) or {}) do
    if not told[id] then
        operations.forget(id)
    end
end
return reply
