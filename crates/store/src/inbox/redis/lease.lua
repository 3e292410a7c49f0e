-- Takes or renews a lease, and gives nil; or gives the other database that holds it.
local lease, database, keep_ms = KEYS[1], ARGV[1], ARGV[2]
local holder = redis.call('GET', lease)
if holder and holder ~= database then
  return holder
end

-- Deleting comes first, so that a full Redis lets the script go on.
redis.call('DEL', lease)
redis.call('SET', lease, database, 'PX', keep_ms)
return nil
