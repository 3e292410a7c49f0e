-- Comes before each script that lengthens an inbox.

-- Keeps the head and the newest `cap` references. The head loses its first byte, which is what
-- says that the history is whole, or that a build may finish.
local function trim(inbox, cap)
  local head = redis.call('LINDEX', inbox, '0')
  redis.call('LTRIM', inbox, -cap - 1, '-1')
  redis.call('LSET', inbox, '0', '-' .. string.sub(head, 2))
end
