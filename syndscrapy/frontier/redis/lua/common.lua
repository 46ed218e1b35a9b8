-- Stands before each of the frontier's scripts. ARGV[1] is the call, as JSON, and ARGV[2] the caller's format.
local call = cjson.decode(ARGV[1])
local R = redis.call
if R('GET', 'syndscrapy:format') ~= ARGV[2] then
    return 'OTHER FORMAT'
end
local CLOCK_TOLERANCE = 5
local now = call.now
if not now then
    local time = R('TIME')
    now = time[1] + time[2] / 1e6
end

local function number(value)
    return tonumber(value) or 0
end

-- The lowest member of a sorted set, and its score.
local function head(key)
    local first = R('ZRANGE', key, 0, 0, 'WITHSCORES')
    return first[1], tonumber(first[2])
end

