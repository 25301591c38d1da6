#!lua flags=no-writes
return redis.acl_check_cmd('PUBLISH', request.channel, '')
  and redis.acl_check_cmd('SUBSCRIBE', request.channel)
  and redis.acl_check_cmd('PSUBSCRIBE', request.pattern)
