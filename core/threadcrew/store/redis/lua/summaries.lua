#!lua flags=no-writes
local found = {}
for _, id in ipairs(request.ids) do
  local row = redis.call('HMGET', key('conversation', id), 'record', 'summary')
  if row[1] then
    local seq, active_at = redis.call('LLEN', key('events', id)), redis.call('ZSCORE', key('activity'), id)
    table.insert(found, {row[1], row[2] or '{}', seq, active_at})
  end
end
return found
