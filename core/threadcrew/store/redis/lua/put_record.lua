#!lua
-- The record's body follows the request in ARGV. The answer is its due mark.
local kind, name, id = request.kind, request.name, request.conversation
local record = key('record', kind, name)
local earlier = earlier_result()
if earlier then return earlier end
if id and not exists(id) then return 'missing' end
if tonumber(redis.call('HGET', record, 'version') or 0) ~= request.version then return 'conflict' end

local index = key('records', kind)
for _, expired in ipairs(redis.call('ZRANGE', index, '-inf', now_ms(), 'BYSCORE', 'LIMIT', 0, 20)) do
  plan_record_deletion(kind, expired)
end
plan_record_deletion(kind, name)

plan('HSET', record, 'body', ARGV[2], 'version', request.version + 1)
plan('SADD', key('record-kinds'), kind)
plan('ZADD', index, request.expires_ms or '+inf', name)
local due_at = request.due_at or ''
if id then
  plan('HSET', record, 'conversation', id, 'follows', request.cursor and 1 or 0)
  plan('SADD', key('attached', id), kind .. ':' .. name)
  if due_at == '' and request.cursor and request.cursor < redis.call('LLEN', key('events', id)) then
    due_at = now_seconds()
  end
end
plan_record_due(kind, name, due_at)
if request.expires_ms then plan('PEXPIREAT', record, request.expires_ms) end
return commit_with_receipt(due_at)
