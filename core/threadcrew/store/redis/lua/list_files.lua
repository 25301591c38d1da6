#!lua flags=no-writes
local files, listed = key('files', request.id), {}
for _, name in ipairs(redis.call('HKEYS', files)) do
  local size = redis.call('HSTRLEN', files, name)
  local head = size == request.pointer_bytes and redis.call('HGET', files, name) or ''
  table.insert(listed, {name, size, head})
end
return listed
