#!lua flags=allow-oom
-- A pool is one line. Those with a lease stand at its head with ticket 0, then those who wait.
local line, ends = key('slot-line', request.pool), key('slot-ends', request.pool)
local holder, now = request.holder, now_ms()

local function leave(who)
  redis.call('ZREM', line, who)
  redis.call('ZREM', ends, who)
end

local function last_score(name)
  return tonumber(redis.call('ZRANGE', name, -1, -1, 'WITHSCORES')[2] or 0)
end

for _, lapsed in ipairs(redis.call('ZRANGE', ends, '-inf', now, 'BYSCORE')) do leave(lapsed) end

if request.action == 'count' then return redis.call('ZCARD', line) end
if request.action == 'free' then return leave(holder) end

redis.call('ZADD', ends, now + request.lease_ms, holder)
redis.call('ZADD', line, 'NX', last_score(line) + 1, holder)
for _, name in ipairs({line, ends}) do redis.call('PEXPIREAT', name, last_score(ends) + 1000) end
if redis.call('ZRANK', line, holder) < request.limit then redis.call('ZADD', line, 0, holder) end
return tonumber(redis.call('ZSCORE', line, holder)) == 0
