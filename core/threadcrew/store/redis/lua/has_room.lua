#!lua
-- Redis will not start a script that may write while it is full, or cannot save.
return 1
