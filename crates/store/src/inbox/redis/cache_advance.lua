-- Deletes the entries of the shared cache that have changed and moves its stamp, unless another node has.
-- KEYS: the stamp, then the entries. The stamp moves last, so a script that dies leaves only fewer entries.
local from, to = unpack(ARGV)
if (redis.call('GET', KEYS[1]) or '') ~= from then
  return 0
end
for first = 2, #KEYS, 1000 do
  redis.call('DEL', unpack(KEYS, first, math.min(first + 999, #KEYS)))
end
redis.call('SET', KEYS[1], to)
return 1
