#!lua flags=no-writes
-- One step of a scan: the next cursor, and each counter's name, value and expiry.
local start = key('counter', '')
local step = redis.call('SCAN', request.cursor, 'MATCH', start .. '*', 'COUNT', request.size)
local page = {}
for _, name in ipairs(step[2]) do
  table.insert(page, {name:sub(#start + 1), redis.call('GET', name), redis.call('PEXPIRETIME', name)})
end
return {step[1], page}
