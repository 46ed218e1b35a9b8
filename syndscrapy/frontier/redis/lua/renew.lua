-- Extend a worker's leases, and put back any that it does not know of: a lost reply or an old snapshot leaves those.
local kept = {}
for _, token in ipairs(call.tokens) do
    kept[tostring(token)] = true
end
for _, token in ipairs(R('HKEYS', P .. 'held:' .. call.worker)) do
    if not kept[token] then
        release(call.worker, token, false, true)
    end
end
schedule_touched()
if call.leaving then
    R('ZREM', WORKERS, call.worker)
else
    R('ZADD', WORKERS, now + call.seconds, call.worker)
end
