-- Puts the built references and the header in the nonce's place. Gives 1, or 0 if the nonce is gone.
-- ARGV: the nonce, the cap, the references newest first, and last the header.
local inbox, nonce, cap = KEYS[1], ARGV[1], tonumber(ARGV[2])
local length = redis.call('LLEN', inbox)
if length > cap or redis.call('LINDEX', inbox, '0') ~= nonce then
  return 0
end

-- Until the header is in, the list is no inbox. Lua can unpack only some thousands of values at once.
redis.call('LSET', inbox, '0', ARGV[3])
for first = 4, #ARGV, 1000 do
  length = redis.call('LPUSH', inbox, unpack(ARGV, first, math.min(first + 999, #ARGV)))
end
if length > cap + 1 then
  trim(inbox, cap)
end
return 1
