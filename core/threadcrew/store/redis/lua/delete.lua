#!lua flags=allow-oom
local id = request.id
local earlier = earlier_result()
if earlier then return earlier end
local active_at = redis.call('ZSCORE', key('activity'), id)
if not active_at or (request.if_idle_since and tonumber(active_at) >= request.if_idle_since) then
  return 'kept'
end

for _, person in ipairs(redis.call('SMEMBERS', key('people', id))) do
  plan('SREM', key('person', person), id)
end
for kind, name in records_of(id) do
  -- One that expired may since have been written for another conversation.
  if redis.call('HGET', key('record', kind, name), 'conversation') == id then
    plan_record_deletion(kind, name)
  end
end
local own_place = redis.call('HGET', key('conversation', id), 'place')
for _, listing in ipairs(redis.call('SMEMBERS', key('listings', id))) do
  local term, place = listing:match('^([^:]*):(.*)$')
  plan('ZREM', key('listed', term or listing), place or own_place)
end
for _, index in ipairs({'ids', 'activity', 'due'}) do plan('ZREM', key(index), id) end
for _, part in ipairs({'conversation', 'events', 'keys', 'files', 'people', 'attached', 'listings'}) do
  plan('DEL', key(part, id))
end
return commit_with_receipt('deleted')
