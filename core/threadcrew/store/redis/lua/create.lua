#!lua
local id = request.id
if exists(id) then return end

plan('HSET', key('conversation', id), 'record', request.record, 'swept', request.swept and 1 or 0,
  'place', request.place)
plan('ZADD', key('ids'), 0, id)
plan('ZADD', key('activity'), request.created_at, id)
plan_person(id, request.owner)
commit()
