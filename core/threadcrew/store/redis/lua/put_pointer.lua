#!lua flags=allow-oom
-- A full Redis is just when files are moved out of it.
if not exists(request.id) then return 'missing' end
redis.call('HSET', key('files', request.id), request.sha256, ARGV[2])
return 'stored'
