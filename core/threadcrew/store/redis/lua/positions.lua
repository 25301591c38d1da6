#!lua flags=no-writes
-- One stretch of a search: the positions found, and where to go on from if that may not be all.
-- It walks the shortest list, and only so far, since Redis does nothing else meanwhile.
local lists = {}
for _, term in ipairs(request.terms) do
  table.insert(lists, {name = key('listed', term), size = redis.call('ZCARD', key('listed', term))})
end
table.sort(lists, function(a, b) return a.size < b.size end)

local stretch = #lists == 1 and math.min(request.limit, request.stretch) or request.stretch
local walked = redis.call('ZRANGE', lists[1].name, '(' .. request.before, '[' .. request.since,
  'BYLEX', 'REV', 'LIMIT', 0, stretch)
local found = {}
for _, position in ipairs(walked) do
  local in_all = true
  for index = 2, #lists do
    in_all = in_all and redis.call('ZSCORE', lists[index].name, position)
  end
  if in_all then table.insert(found, position) end
  if #found == request.limit then return {found, false} end
end
return {found, #walked == stretch and walked[#walked]}
