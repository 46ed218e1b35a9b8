-- The turns that requests of all crawls take on each host.
--   syndscrapy:slots:HOST  requests in flight, as "LIMIT TOKEN", by expiry
--   syndscrapy:pace:HOST   when the last one started, and when the next may; the limit of a request that waits
local keep = math.ceil(call.seconds) + 1

for _, turn in ipairs(call.leave) do
    R('ZREM', 'syndscrapy:slots:' .. turn[1], turn[2])
end

local function hold(host, token)
    local key = 'syndscrapy:slots:' .. host
    R('ZADD', key, now + call.seconds, token)
    R('EXPIRE', key, math.max(keep, R('TTL', key)))
end

for _, turn in ipairs(call.renew) do
    hold(turn[1], turn[2])
end

-- 0 if the request may start, -1 if the host has no free slot, or else the seconds to wait.
local function enter(host, token, own_limit, gap_before, gap_after)
    local slots, pace = 'syndscrapy:slots:' .. host, 'syndscrapy:pace:' .. host
    R('ZREMRANGEBYSCORE', slots, '-inf', now)
    R('ZREM', slots, token) -- the reply to an earlier try may have been lost
    local limit = own_limit
    local inside = R('ZRANGE', slots, 0, -1)
    for _, other in ipairs(inside) do
        limit = math.min(limit, tonumber(string.match(other, '%d+')))
    end
    local starts = R('HMGET', pace, 'last', 'next', 'limit', 'limit_until')
    if number(starts[1]) > now + CLOCK_TOLERANCE then -- the clock has gone back
        starts = {now, now + starts[2] - starts[1]}
        R('HSET', pace, 'last', starts[1], 'next', starts[2], 'limit_until', 0)
        R('DEL', slots)
    end
    if number(starts[4]) > now then
        limit = math.min(limit, number(starts[3]))
    end
    local wait = math.max(number(starts[1]) + gap_before, number(starts[2])) - now
    if wait > 0 then
        return wait
    elseif #inside >= limit then
        if limit == own_limit then -- others obey it from now on, or they would never leave it room
            R('HSET', pace, 'limit', limit, 'limit_until', now + 0.25)
            R('EXPIRE', pace, math.max(keep, R('TTL', pace)))
        end
        return -1
    end
    hold(host, token)
    R('HSET', pace, 'last', now, 'next', now + gap_after)
    R('EXPIRE', pace, math.ceil(math.min(gap_after, 1e9)) + 3600)
    return 0
end

local waits = {}
for index, turn in ipairs(call.enter) do
    waits[index] = enter(unpack(turn))
end
return cjson.encode(waits)
