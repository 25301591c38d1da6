#!lua
if not exists(request.id) then return 'missing' end
redis.call('HSETNX', key('files', request.id), request.sha256, ARGV[2])
return 'stored'
