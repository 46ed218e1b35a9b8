-- Stands before each script that works on one crawl. Its keys, after the crawl's prefix:
--   queued:ORIGIN, ready:ORIGIN  URLs not yet begun, and begun; by negated priority, then ID
--   delayed                      URLs by the time when they become ready
--   origin:ORIGIN                its Crawl-delay, hold, last lease, and leases in flight
--   turns, begun                 origins with any URL, and with a ready one; by the time of their next turn
--   workers, held:WORKER         when each worker expires, and its leases by token
--   state, ticks                 which of PostgreSQL's transactions have been applied, and the leases out
-- syndscrapy:rest:ORIGIN is the back-off that all crawls share.
local P = call.prefix
local TURNS, BEGUN, DELAYED, WORKERS, STATE = P .. 'turns', P .. 'begun', P .. 'delayed', P .. 'workers', P .. 'state'
-- The most steps that one call spends on work it was not asked for.
local UPKEEP = 200

local function describe(origin)
    local own = R('HMGET', P .. 'origin:' .. origin, 'delay', 'held', 'leased_at', 'leased', 'linked')
    local shared = R('HMGET', 'syndscrapy:rest:' .. origin, 'until', 'pace', 'since')
    -- Times in the future are from a clock that was ahead. Each wait starts again now, and keeps its length.
    if number(own[3]) > now + CLOCK_TOLERANCE then
        own[3] = now
        R('HSET', P .. 'origin:' .. origin, 'leased_at', now)
    end
    if number(shared[3]) > now + CLOCK_TOLERANCE then
        shared[1] = now + shared[1] - shared[3]
        R('HSET', 'syndscrapy:rest:' .. origin, 'until', shared[1], 'since', now)
    end
    local gap = math.max(call.delay, call.obey and number(own[1]) or 0)
    return {
        held = own[2] == '1', leased_at = number(own[3]), leased = number(own[4]), linked = number(own[5]),
        pace = number(shared[2]), gap = gap, due = math.max(number(shared[1]), number(own[3]) + gap),
    }
end

local function rest(origin, seconds, pace)
    local key = 'syndscrapy:rest:' .. origin
    local ends = math.max(number(R('HGET', key, 'until')), now + seconds)
    R('HSET', key, 'until', ends, 'pace', pace, 'since', now)
    R('EXPIRE', key, math.ceil(math.min(ends - now, 1e9)) + 3600)
end

-- Give an origin its place in the rotation, or take it out.
local function schedule(origin)
    local host = describe(origin)
    local ready = R('EXISTS', P .. 'ready:' .. origin) == 1
    for key, belongs in pairs({[BEGUN] = ready, [TURNS] = ready or R('EXISTS', P .. 'queued:' .. origin) == 1}) do
        if belongs and not host.held then
            R('ZADD', key, host.due, origin)
        else
            R('ZREM', key, origin)
        end
    end
end

local touched = {}

local function schedule_touched()
    for origin in pairs(touched) do
        schedule(origin)
    end
    touched = {}
end

-- Calls may arrive out of order, so this never takes a URL out of reach.
local function place(origin, stage, member, score)
    if stage == 'ready' then
        R('ZREM', P .. 'queued:' .. origin, member)
    end
    R('ZADD', P .. stage .. ':' .. origin, score, member)
    touched[origin] = true
end

local function release(worker, token, unused, put_back)
    local text = R('HGET', P .. 'held:' .. worker, token)
    if not text then
        return
    end
    local origin, stage, member, score, linked, start, before = unpack(cjson.decode(text))
    local key = P .. 'origin:' .. origin
    R('HDEL', P .. 'held:' .. worker, token)
    R('HINCRBY', STATE, 'out', -1)
    R('HINCRBY', key, 'leased', -1)
    R('HINCRBY', key, 'linked', linked and -1 or 0)
    if unused and R('HGET', key, 'leased_at') == start then
        R('HSET', key, 'leased_at', before)
    end
    if put_back and not R('ZSCORE', P .. 'ready:' .. origin, member) then
        place(origin, stage, member, score)
    end
    touched[origin] = true
end

