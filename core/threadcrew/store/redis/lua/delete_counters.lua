#!lua flags=allow-oom
for _, name in ipairs(request.names) do plan('DEL', key('counter', name)) end
commit()
