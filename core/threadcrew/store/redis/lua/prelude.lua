-- Goes ahead of every script, after the line that holds its flags.

local request = cjson.decode(ARGV[1])

local function key(...)
  return KEYS[1] .. table.concat({...}, ':')
end

if request.format then
  local stored = tonumber(redis.call('GET', key('format')) or 0)
  if stored > request.format then error({err = 'FORMAT ' .. stored}) end
  if stored < request.format then redis.call('SET', key('format'), request.format) end
end

local function now_ms()
  local time = redis.call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

-- Redis does not undo a script that fails halfway. So writes are planned first, and `commit`
-- makes them only once none can be refused. Redis tests for free memory before a script starts.

local KIND_NEEDED = {
  HSET = 'hash', RPUSH = 'list', SADD = 'set', SREM = 'set', ZADD = 'zset', ZREM = 'zset',
}
local planned = {}

local function plan(command, name, ...)
  if not redis.acl_check_cmd(command, name, ...) then
    error({err = 'NOPERM this user may not run ' .. command .. ' on the key'})
  end
  local kind = KIND_NEEDED[command] and redis.call('TYPE', name).ok
  if kind and kind ~= 'none' and kind ~= KIND_NEEDED[command] then
    error({err = 'WRONGTYPE another program has put a ' .. kind .. ' under the prefix'})
  end
  table.insert(planned, {command, name, ...})
end

local function commit()
  for _, write in ipairs(planned) do
    redis.call(unpack(write))
  end
end

-- A request is sent again when its reply is lost. Its receipt says what happened the first time,
-- and outlives the last retry by far.

local function earlier_result()
  return redis.call('GET', key('receipt', request.token))
end

local function commit_with_receipt(result)
  plan('SET', key('receipt', request.token), result, 'EX', 300)
  commit()
  return result
end

local function plan_count(name, amount, expires_ms)
  local counter = key('counter', name)
  local before = redis.call('GET', counter)
  local total = string.format('%.17g', (before or 0) + amount)
  if before then
    plan('SET', counter, total, 'KEEPTTL')
  else
    plan('SET', counter, total, 'PXAT', expires_ms)
  end
  return total
end

local function plan_due_mark(id, due_at)
  local conversation = key('conversation', id)
  plan('HSET', conversation, 'due_at', due_at or '')
  if due_at and redis.call('HGET', conversation, 'swept') == '1' then
    plan('ZADD', key('due'), due_at, id)
  else
    plan('ZREM', key('due'), id)
  end
end

local function plan_person(id, person)
  plan('SADD', key('people', id), person)
  plan('SADD', key('person', person), id)
end

local function exists(id)
  return redis.call('EXISTS', key('conversation', id)) == 1
end

-- A conversation lists its records as `KIND:NAME`. Only a name can hold a colon.

local function records_of(id)
  local members, index = redis.call('SMEMBERS', key('attached', id)), 0
  return function()
    index = index + 1
    if members[index] then return members[index]:match('^([^:]*):(.*)$') end
  end
end

local function plan_record_due(kind, name, due_at)
  plan('HSET', key('record', kind, name), 'due_at', due_at)
  if due_at == '' then
    plan('ZREM', key('records-due', kind), name)
  else
    plan('ZADD', key('records-due', kind), due_at, name)
  end
end

local function plan_record_deletion(kind, name)
  local id = redis.call('HGET', key('record', kind, name), 'conversation')
  if id then plan('SREM', key('attached', id), kind .. ':' .. name) end
  plan('DEL', key('record', kind, name))
  plan('ZREM', key('records', kind), name)
  plan('ZREM', key('records-due', kind), name)
end

local function now_seconds()
  return string.format('%.3f', now_ms() / 1000)
end
