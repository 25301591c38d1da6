#!lua flags=no-writes
local id = request.id
if not exists(id) then return end
return {
  redis.call('HMGET', key('conversation', id), 'record', 'due_at'),
  redis.call('LLEN', key('events', id)),
  redis.call('SMEMBERS', key('keys', id)),
  redis.call('HKEYS', key('files', id)),
  redis.call('SMEMBERS', key('people', id)),
}
