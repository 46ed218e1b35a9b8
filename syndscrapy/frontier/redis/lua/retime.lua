-- Work out afresh the turns of some origins that are waiting, as the crawl's delay may have been shortened.
local page = R('ZSCAN', TURNS, call.cursor, 'COUNT', UPKEEP)
for index = 1, #page[2], 2 do
    if tonumber(page[2][index + 1]) > now then
        schedule(page[2][index])
    end
end
return cjson.encode(page[1])
