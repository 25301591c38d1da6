#!lua
-- The files' contents follow the request in ARGV, and then the events.
local id = request.id
local earlier = earlier_result()
if earlier then return earlier end
if not exists(id) then return 'missing' end
if request.key and redis.call('SISMEMBER', key('keys', id), request.key) == 1 then
  return 'duplicate'
end
if redis.call('LLEN', key('events', id)) ~= request.expected_seq then return 'conflict' end

-- For its deletion, a conversation lists where it is in the index: as `TERM` for its own place,
-- and otherwise as `TERM:PLACE`.
local function plan_index()
  local place, stored = unpack(redis.call('HMGET', key('conversation', id), 'place', 'summary'))
  if next(request.fields) or next(request.amounts) then
    local summary = cjson.decode(stored or '{}')
    for name, value in pairs(request.fields) do summary[name] = value end
    for name, amount in pairs(request.amounts) do summary[name] = (summary[name] or 0) + amount end
    plan('HSET', key('conversation', id), 'summary', cjson.encode(summary))
  end
  for _, term in ipairs(request.dropped) do
    if redis.call('SISMEMBER', key('listings', id), term) == 1 then
      plan('ZREM', key('listed', term), place)
      plan('SREM', key('listings', id), term)
    end
  end
  for _, term in ipairs(request.terms) do
    plan('ZADD', key('listed', term), 0, place)
    plan('SADD', key('listings', id), term)
  end
  for _, entry in ipairs(request.entries) do
    plan('ZADD', key('listed', entry[1]), 0, entry[2])
    plan('SADD', key('listings', id), entry[1] .. ':' .. entry[2])
  end
end

for index, name in ipairs(request.files) do plan('HSET', key('files', id), name, ARGV[1 + index]) end
for index = 2 + #request.files, #ARGV do plan('RPUSH', key('events', id), ARGV[index]) end
if request.key then plan('SADD', key('keys', id), request.key) end
for _, imported in ipairs(request.imported_keys) do plan('SADD', key('keys', id), imported) end
for _, person in ipairs(request.people) do plan_person(id, person) end
for name, amount in pairs(request.counts) do plan_count(name, amount, request.counts_expire_ms) end
plan('ZADD', key('activity'), 'GT', request.active_at, id)
plan_due_mark(id, request.due_at)
plan_index()
for kind, name in records_of(id) do
  local marks = redis.call('HMGET', key('record', kind, name), 'follows', 'due_at')
  if marks[1] == '1' and marks[2] == '' then plan_record_due(kind, name, now_seconds()) end
end
local result = commit_with_receipt('appended')

-- A user who may not publish can still store.
redis.pcall('PUBLISH', request.channel, '')
return result
