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

local function parties(who)
  return who:match('^[^/]*'), who:match('^[^/]*/?[^/]*')
end

local function waiters()
  return redis.call('ZRANGE', line, '(0', '+inf', 'BYSCORE')
end

local function next_in_line()
  local room = request.limit - redis.call('ZCOUNT', line, 0, 0)
  if room <= 0 then return {} end
  local crowds, people, ranks, order = {}, {}, {}, waiters()
  for _, who in ipairs(redis.call('ZRANGE', line, 0, 0, 'BYSCORE')) do
    local crowd, person = parties(who)
    crowds[crowd], people[person] = (crowds[crowd] or 0) + 1, (people[person] or 0) + 1
  end
  for place, who in ipairs(order) do
    local crowd, person = parties(who)
    ranks[who] = ((crowds[crowd] or 0) * request.limit + (people[person] or 0)) * #order + place
  end
  table.sort(order, function(one, other) return ranks[one] < ranks[other] end)
  for place = #order, room + 1, -1 do order[place] = nil end
  return order
end

for _, lapsed in ipairs(redis.call('ZRANGE', ends, '-inf', now, 'BYSCORE')) do leave(lapsed) end

if request.action == 'count' then return redis.call('ZCARD', line) end
if request.action == 'look' then return next_in_line() end

local function is_held()
  return tonumber(redis.call('ZSCORE', line, holder) or 1) == 0
end

if request.action == 'free' then
  local was_held = is_held()
  leave(holder)
  for level, party in ipairs(was_held and {parties(holder)} or {}) do
    for _, who in ipairs(waiters()) do
      if select(level, parties(who)) == party then
        redis.call('ZADD', line, last_score(line) + 1, who)
      end
    end
  end
  return
end

redis.call('ZADD', ends, now + request.lease_ms, holder)
redis.call('ZADD', line, 'NX', last_score(line) + 1, holder)
for _, name in ipairs({line, ends}) do redis.call('PEXPIREAT', name, last_score(ends) + 1000) end
for _, who in ipairs(is_held() and {} or next_in_line()) do
  if who == holder then redis.call('ZADD', line, 0, holder) end
end
return is_held()
