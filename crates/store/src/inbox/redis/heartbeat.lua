-- Notes that a node is alive, and gives all that are. The clock is Redis's, so nodes need not agree.
local nodes, node, silence_ms = KEYS[1], ARGV[1], tonumber(ARGV[2])
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

-- Removing comes first, so that a full Redis lets the script go on. The second is for a clock set back.
redis.call('ZREMRANGEBYSCORE', nodes, '-inf', now - silence_ms)
redis.call('ZREMRANGEBYSCORE', nodes, now + silence_ms, '+inf')
redis.call('ZADD', nodes, now, node)
redis.call('PEXPIRE', nodes, silence_ms)
return redis.call('ZRANGE', nodes, '0', '-1')
