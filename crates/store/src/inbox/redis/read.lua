-- Gives the watermark, the header, the newest references joined, and whether they are all that the
-- inbox holds; or nil. Renews the inbox.
local watermark, inbox = redis.call('GET', KEYS[1]), KEYS[2]
local from_end, keep_ms = ARGV[1], ARGV[2]
if not watermark then
  return nil
end

local slice = redis.call('LRANGE', inbox, from_end, '-1')
local head, first = slice[1], 2
if head and #head == REFERENCE_BYTES then
  head, first = redis.call('LINDEX', inbox, '0'), 1
end
if not head or #head ~= HEADER_BYTES then
  return nil
end

redis.call('PEXPIRE', inbox, keep_ms)
return { watermark, head, table.concat(slice, '', first), first - 1 }
