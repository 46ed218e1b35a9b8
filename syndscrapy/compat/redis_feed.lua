-- Move a batch of pushed messages aside under IDs, where they stay until they are acknowledged. An unacknowledged
-- batch is given out again first. The keys are the user's, in any Redis, so the fleet's format has no say here.
local call = cjson.decode(ARGV[1])
local R = redis.call
local taken = call.key .. ':taken'
if R('EXISTS', taken) == 0 then
    local kind, messages = R('TYPE', call.key).ok, {}
    if kind == 'set' then
        messages = R('SPOP', call.key, call.limit)
    elseif kind == 'zset' then
        messages = R('ZRANGE', call.key, 0, call.limit - 1, 'REV')
        R('ZREMRANGEBYRANK', call.key, -call.limit, -1)
    elseif kind ~= 'none' then
        messages = R('LPOP', call.key, call.limit)
    end
    for index, message in ipairs(messages) do
        R('HSET', taken, string.format('%s %06d', call.batch, index), message)
    end
end
return R('HGETALL', taken)
