#!lua
-- The events follow the request in ARGV.
local id = request.id
local earlier = earlier_result()
if earlier then return earlier end
if not exists(id) then return 'missing' end
if request.key and redis.call('SISMEMBER', key('keys', id), request.key) == 1 then
  return 'duplicate'
end
if redis.call('LLEN', key('events', id)) ~= request.expected_seq then return 'conflict' end

for index = 2, #ARGV do plan('RPUSH', key('events', id), ARGV[index]) end
if request.key then plan('SADD', key('keys', id), request.key) end
for _, imported in ipairs(request.imported_keys) do plan('SADD', key('keys', id), imported) end
for _, person in ipairs(request.people) do plan_person(id, person) end
for name, amount in pairs(request.counts) do plan_count(name, amount, request.counts_expire_ms) end
plan('ZADD', key('activity'), 'GT', request.active_at, id)
plan_due_mark(id, request.due_at)
for kind, name in records_of(id) do
  local marks = redis.call('HMGET', key('record', kind, name), 'follows', 'due_at')
  if marks[1] == '1' and marks[2] == '' then plan_record_due(kind, name, now_seconds()) end
end
local result = commit_with_receipt('appended')

-- A user who may not publish can still store.
redis.pcall('PUBLISH', request.channel, '')
return result
