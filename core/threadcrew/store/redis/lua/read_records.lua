#!lua flags=allow-oom
-- The records with those names, or else those that are due.
local due = key('records-due', request.kind)
local names = request.names
  or redis.call('ZRANGE', due, '-inf', request.due_by, 'BYSCORE', 'LIMIT', 0, request.limit)
local found = {}
for _, name in ipairs(names) do
  local row = redis.call('HMGET', key('record', request.kind, name), 'body', 'due_at')
  if row[1] then table.insert(found, row) else plan_record_deletion(request.kind, name) end
end
commit()
return found
