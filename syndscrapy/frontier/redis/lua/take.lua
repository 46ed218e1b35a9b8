-- Offer up to `limit` URLs whose turn has come. PostgreSQL has the last word on each.
local dead, expiry = head(WORKERS)
if dead and expiry <= now and dead ~= call.worker then
    local tokens = R('HRANDFIELD', P .. 'held:' .. dead, UPKEEP)
    for _, token in ipairs(tokens) do
        release(dead, token, false, true)
    end
    if #tokens < UPKEEP then
        R('ZREM', WORKERS, dead)
    end
end
R('ZADD', WORKERS, now + call.seconds, call.worker)

for _, text in ipairs(R('ZRANGE', DELAYED, '-inf', now, 'BYSCORE', 'LIMIT', 0, UPKEEP)) do
    local member, score, origin = string.match(text, '(%S+) (%S+) (.*)')
    place(origin, 'ready', member, score)
    R('ZREM', DELAYED, text)
end
schedule_touched()

local budget = call.budget or math.huge
local offers = {}

-- An origin's next URL. One that has none to give is parked until one of its leases ends or a URL arrives.
local function next_url(origin)
    local host = describe(origin)
    local stage, member, score = 'ready', head(P .. 'ready:' .. origin)
    if not member then
        stage, member, score = 'queued', head(P .. 'queued:' .. origin)
    end
    local may_be_outranked = member and call.budget and stage == 'queued' and score > 0 and host.linked > 0
        and string.sub(member, -1) ~= 'r'
    if not member or host.held or host.leased >= call.slots or may_be_outranked then
        R('ZREM', TURNS, origin)
        R('ZREM', BEGUN, origin)
        return nil
    end
    return host, stage, member, score
end

local function offer(origin)
    local host, stage, member, score = next_url(origin)
    if not host then
        return false
    end
    touched[origin] = true
    if host.due > now or (stage == 'queued' and budget <= 0) then
        return false
    end
    local key, linked, start = P .. 'origin:' .. origin, score <= 0, string.format('%.6f', now - 1e-6)
    local lease = {origin, stage, member, string.format('%.17g', score), linked, start, string.format('%.6f', host.leased_at)}
    R('ZREM', P .. stage .. ':' .. origin, member)
    R('HSET', key, 'leased_at', start, 'leased', host.leased + 1, 'linked', host.linked + (linked and 1 or 0))
    R('HSET', P .. 'held:' .. call.worker, call.token + #offers, cjson.encode(lease))
    if host.pace > 0 then
        rest(origin, host.pace, host.pace > call.shortest_pace and host.pace * call.recovery or 0)
    end
    budget = budget - (stage == 'queued' and 1 or 0)
    offers[#offers + 1] = {member, origin, math.max(host.gap, host.pace)}
    return true
end

local function serve(line, limit)
    local position = 1
    while line[position] and #offers < limit do
        if offer(line[position]) then
            line[#line + 1] = line[position]
        end
        position = position + 1
    end
end

-- Slots beyond `for_any` are kept for the quick origins.
local for_any = math.min(call.for_any, call.limit)
serve(R('ZRANGE', budget > 0 and TURNS or BEGUN, '-inf', now, 'BYSCORE', 'LIMIT', 0, for_any + UPKEEP / 10), for_any)
local only_quick = #offers == for_any and for_any < call.limit
if only_quick then
    serve({unpack(call.quick)}, call.limit)
end
schedule_touched()
local out = R('HINCRBY', STATE, 'out', #offers)

local soonest = now
for _ = 1, UPKEEP do
    local origin, hint = head(budget > 0 and TURNS or BEGUN)
    local host = origin and next_url(origin)
    if not origin or (host and host.due <= hint) then
        soonest = hint or math.huge
        break
    elseif host then
        schedule(origin)
    end
end
if only_quick then
    local quick_due = math.huge
    for _, origin in ipairs(call.quick) do
        quick_due = math.min(quick_due, tonumber(R('ZSCORE', TURNS, origin)) or math.huge)
    end
    soonest = quick_due < math.huge and quick_due or soonest
end
soonest = math.min(soonest, select(2, head(DELAYED)) or math.huge)

return cjson.encode({
    offers = offers,
    wait = soonest < math.huge and math.max(soonest - now, 0) or cjson.null,
    shared = out > R('HLEN', P .. 'held:' .. call.worker),
    mark = number(R('HGET', STATE, 'mark')),
})
