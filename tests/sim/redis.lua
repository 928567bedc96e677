-- As much of Redis as the store's script uses, for the simulator. The script itself is the product's.
local data, expiries, now, has_written = {}, {}, 0, false
local saved
is_full = false

local function get(key)
    if expiries[key] and expiries[key] <= now then
        data[key], expiries[key] = nil, nil
    end
    return data[key]
end

local function open(key)
    data[key] = get(key) or {}
    return data[key]
end

local function tidy(key)
    if data[key] and next(data[key]) == nil then
        data[key], expiries[key] = nil, nil
    end
end

local function sorted_keys(map)
    local keys = {}
    for key in pairs(map or {}) do
        keys[#keys + 1] = key
    end
    table.sort(keys)
    return keys
end

-- A string is a list of pieces, so that an append copies nothing.
local function whole(value)
    local text = table.concat(value)
    for i = #value, 2, -1 do
        value[i] = nil
    end
    value[1] = text
    return text
end

local commands = {}

function commands.TIME()
    return { string.format("%d", now / 1000), string.format("%d", now % 1000 * 1000) }
end

function commands.GET(key)
    return get(key) and whole(data[key]) or false
end

function commands.SET(key, text, unit, amount, condition)
    if condition ~= "NX" or not get(key) then
        data[key] = { text, size = #text }
        expiries[key] = unit and now + amount * (unit == "EX" and 1000 or 1)
    end
    return { ok = "OK" }
end

function commands.SETRANGE(key, offset, text)
    local value = open(key)
    offset = tonumber(offset)
    assert(offset <= (value.size or 0), "a hole in " .. key)
    if offset == (value.size or 0) then
        value[#value + 1], value.size = text, offset + #text
    else
        local before = whole(value)
        value[1] = before:sub(1, offset) .. text .. before:sub(offset + #text + 1)
        value.size = #value[1]
    end
end

function commands.GETRANGE(key, first, last)
    return (commands.GET(key) or ""):sub(first + 1, last + 1)
end

function commands.DEL(...)
    for _, key in ipairs({ ... }) do
        data[key], expiries[key] = nil, nil
    end
end

function commands.EXISTS(key)
    return get(key) and 1 or 0
end

function commands.PEXPIRE(key, milliseconds)
    expiries[key] = now + milliseconds
end

function commands.PERSIST(key)
    expiries[key] = get(key) and nil
end

function commands.HGET(key, field)
    return (get(key) or {})[field] or false
end

function commands.HMGET(key, ...)
    local values, hash = { ... }, get(key) or {}
    for i = 1, #values do
        values[i] = hash[values[i]] or false
    end
    return values
end

function commands.HSET(key, ...)
    local hash, list = open(key), { ... }
    for i = 1, #list, 2 do
        hash[list[i]] = list[i + 1]
    end
end

function commands.HDEL(key, ...)
    local count = 0
    for _, field in ipairs({ ... }) do
        count = count + (commands.HGET(key, field) and 1 or 0)
        open(key)[field] = nil
    end
    tidy(key)
    return count
end

function commands.HINCRBY(key, field, amount)
    open(key)[field] = tostring((commands.HGET(key, field) or 0) + amount)
    return tonumber(data[key][field])
end

function commands.SADD(key, member)
    open(key)[member] = true
end

function commands.SMEMBERS(key)
    return sorted_keys(get(key))
end

function commands.ZADD(key, score, member)
    open(key)[member] = tonumber(score)
end

function commands.ZRANGEBYSCORE(key, low, high, ...)
    local options, scores, found = { ... }, get(key) or {}, {}
    local members = sorted_keys(scores)
    low = low:sub(1, 1) == "(" and low:sub(2) + 1 or tonumber(low)
    table.sort(members, function(a, b) return scores[a] < scores[b] or (scores[a] == scores[b] and a < b) end)
    local left = tonumber(options[#options])
    for _, member in ipairs(members) do
        if left > 0 and scores[member] >= low and (high == "+inf" or scores[member] <= tonumber(high)) then
            left = left - 1
            found[#found + 1] = member
            found[#found + 1] = options[1] == "WITHSCORES" and tostring(scores[member]) or nil
        end
    end
    return found
end

commands.SRANDMEMBER, commands.SREM, commands.ZREM = commands.SMEMBERS, commands.HDEL, commands.HDEL

local grows = { SET = true, SETRANGE = true, HSET = true, HINCRBY = true, SADD = true, ZADD = true }
local shrinks = { DEL = true, HDEL = true, SREM = true, ZREM = true }

redis = {}

function redis.pcall(name, ...)
    local arguments = { ... }
    for i = 1, select("#", ...) do
        assert(arguments[i], "Redis takes neither nil nor false")
    end
    if is_full and grows[name] and not has_written then
        return { err = "OOM" }
    end
    has_written = has_written or grows[name] or shrinks[name]
    return commands[name](...)
end

function redis.call(...)
    local result = redis.pcall(...)
    assert(type(result) ~= "table" or not result.err, "out of memory")
    return result
end

local function copy(map)
    local result = {}
    for key, value in pairs(map) do
        result[key] = type(value) == "table" and copy(value) or value
    end
    return result
end

-- ---- For the simulator ----

function run(script, arguments, now_ms)
    ARGV, now, has_written = arguments, now_ms, false
    return script()
end

function save()
    saved = copy({ data, expiries })
end

function go_back()
    data, expiries = unpack(copy(saved))
end

function wipe()
    data, expiries = {}, {}
end

-- The keys that would stay for ever.
function lasting_keys()
    local keys = {}
    for _, key in ipairs(sorted_keys(data)) do
        keys[#keys + 1] = not expiries[key] and key or nil
    end
    return table.concat(keys, ", ")
end
