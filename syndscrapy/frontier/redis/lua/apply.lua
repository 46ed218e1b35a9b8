-- Take in what PostgreSQL has committed: leases that ended, URLs to place, and orders for origins.
local TICKS = P .. 'ticks'
local mark, top = unpack(R('HMGET', STATE, 'mark', 'top'))
mark, top = number(mark), number(top)

for _, ending in ipairs(call.releases) do
    release(call.worker, ending[1], ending[2], false)
end

for _, move in ipairs(call.moves) do
    local origin, stage, member, score, seconds = unpack(move)
    if stage == 'delayed' then
        R('ZADD', DELAYED, now + seconds, member .. ' ' .. score .. ' ' .. origin)
    elseif stage ~= 'skipped' then
        place(origin, stage, member, score)
    elseif call.tick >= top then -- else a later transaction may have queued it again
        R('ZREM', P .. 'queued:' .. origin, member)
        touched[origin] = true
    end
end

for _, order in ipairs(call.orders) do
    local origin, delay, held, seconds, pace = unpack(order)
    local key = P .. 'origin:' .. origin
    if call.tick >= number(R('HGET', key, 'tick')) then
        R('HSET', key, 'delay', delay, 'held', held and 1 or 0, 'tick', call.tick)
    end
    if seconds > 0 then
        rest(origin, seconds, math.max(pace, describe(origin).pace))
    end
    touched[origin] = true
end
schedule_touched()

-- Every transaction up to the mark has been applied. This call completes those after `covers`, up to its tick.
if call.covers and call.covers <= mark then
    mark = math.max(mark, call.tick)
elseif call.covers == call.tick - 1 then
    R('ZADD', TICKS, call.tick, call.tick)
end
for _ = 1, UPKEEP do
    local _, tick = head(TICKS)
    if not tick or tick > mark + 1 then
        break
    end
    mark = math.max(mark, tick)
    R('ZPOPMIN', TICKS)
end
R('HSET', STATE, 'mark', mark, 'top', math.max(top, call.tick))
