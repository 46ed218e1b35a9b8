-- Take, renew or give up a job that one worker at a time should do.
local holder = R('GET', call.key)
if holder and holder ~= call.worker then
    return 'false'
elseif call.seconds then
    R('SET', call.key, call.worker, 'PX', math.ceil(call.seconds * 1000))
else
    R('DEL', call.key)
end
return 'true'
