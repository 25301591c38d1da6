#!lua flags=allow-oom
local id = request.id
if exists(id) and redis.call('LLEN', key('events', id)) == request.expected_seq then
  plan_due_mark(id, request.due_at)
  commit()
end
