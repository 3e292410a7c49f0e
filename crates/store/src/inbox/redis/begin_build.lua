-- Replaces an inbox with a nonce. Gives the watermark, or nil if there is none.
local watermark, roster, inbox = redis.call('GET', KEYS[1]), KEYS[2], KEYS[3]
local nonce, keep_ms, bit = ARGV[1], ARGV[2], ARGV[3]
if not watermark or #watermark ~= WATERMARK_BYTES then
  return nil
end

if redis.call('EXISTS', roster) == 1 then
  redis.call('SETBIT', roster, bit, '1')
end

-- A full Redis refuses a script only at its first write, and never refuses DEL: so grow first.
-- With the watermark in the nonce, a late copy of this call cannot pass for the first.
redis.call('RPUSH', inbox, nonce .. watermark)
redis.call('LTRIM', inbox, '-1', '-1')
redis.call('PEXPIRE', inbox, keep_ms)
return watermark
