-- Replaces an inbox with a nonce. Gives the watermark, or nil if there is none.
local watermark, inbox = redis.call('GET', KEYS[1]), KEYS[2]
local nonce, keep_ms = ARGV[1], ARGV[2]
if not watermark or #watermark ~= 32 then
  return nil
end

-- A full Redis refuses a script only at its first write, and never refuses DEL: so grow first.
-- With the watermark in the nonce, a late copy of this call cannot pass for the first.
redis.call('RPUSH', inbox, nonce .. watermark)
redis.call('LTRIM', inbox, '-1', '-1')
redis.call('PEXPIRE', inbox, keep_ms)
return watermark
