#!lua flags=allow-oom
plan_record_deletion(request.kind, request.name)
commit()
