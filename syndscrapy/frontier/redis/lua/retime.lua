-- Work out afresh the turns of some origins that are waiting, as the crawl's delay may have been shortened.
local page = R('ZSCAN', TURNS, call.cursor, 'COUNT', UPKEEP)
for index = 1, #page[2], 2 do
    if tonumber(page[2][index + 1]) > now then
        schedule(page[2][index])
    end
end
-- What ends later than any wait can was set by a clock that was ahead.
if call.longest_wait then
    for _, key in ipairs({WORKERS, DELAYED}) do
        for _, member in ipairs(R('ZRANGE', key, now + call.longest_wait, '+inf', 'BYSCORE')) do
            R('ZADD', key, now, member)
        end
    end
end
return cjson.encode(page[1])
