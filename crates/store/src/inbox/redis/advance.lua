-- One step of delivery. Gives the number of references appended; or does nothing, and gives nil if the
-- watermark has moved or -1 if the roster that chose the pushes has changed.
-- KEYS: the watermark, the roster, then an inbox for each push.
-- `counts` has a byte for each push, and `references` has theirs in turn, as MessagePack strings.
local from, to, cap, longest, counts, references, roster = unpack(ARGV)
cap, longest = tonumber(cap), tonumber(longest)

local watermark = redis.call('GET', KEYS[1])
if not watermark or #watermark ~= WATERMARK_BYTES then
  watermark = ''
end
if watermark ~= from then
  return nil
end
if roster and roster ~= redis.call('GET', KEYS[2]) then
  return -1
end

-- A script that dies is not rolled back. This is also the write that a full Redis refuses.
if #counts > 0 then
  redis.call('SET', KEYS[1], 'broken')
end

local call, byte, decode, select, keys = redis.call, string.byte, cmsgpack.unpack_limit, select, KEYS
local appended, offset = 0, 0
for push = 1, #counts do
  local inbox, count = keys[push + 2], byte(counts, push)
  local length = call('RPUSHX', inbox, select(2, decode(references, count, offset)))
  offset = offset + (1 + REFERENCE_BYTES) * count
  if length > 0 then
    appended = appended + count
    if length > longest then
      trim(inbox, cap)
    end
  elseif roster then
    local reader = string.match(inbox, '%d+$')
    call('SETBIT', keys[2], math.floor(reader / PARTITIONS), '0')
  end
end

redis.call('SET', KEYS[1], to)
-- A watermark begins with its epoch.
if string.sub(from, 1, 8) ~= string.sub(to, 1, 8) then
  redis.call('SET', KEYS[2], '', 'NX')
end
return appended
