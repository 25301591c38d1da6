#!lua
return earlier_result()
  or commit_with_receipt(plan_count(request.name, request.amount, request.expires_ms))
