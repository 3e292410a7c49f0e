-- Gives the commands that Fanline needs and that this user may not run. It runs none of them.
-- The key is an argument, so that any shard of a Cluster answers.
local key = ARGV[1]
local needed = {
  { 'PING' }, { 'TIME' }, { 'EVALSHA', '0', '1', key },
  { 'DEL', key }, { 'EXISTS', key }, { 'PEXPIRE', key, '1' },
  { 'GET', key }, { 'MGET', key },
  { 'SET', key, '' }, { 'PSETEX', key, '1', '' }, { 'SETBIT', key, '0', '0' },
  { 'LINDEX', key, '0' }, { 'LLEN', key }, { 'LRANGE', key, '0', '0' },
  { 'LPUSH', key, '' }, { 'RPUSH', key, '' }, { 'RPUSHX', key, '' },
  { 'LSET', key, '0', '' }, { 'LTRIM', key, '0', '0' },
  { 'ZADD', key, '0', '' }, { 'ZRANGE', key, '0', '0' }, { 'ZREMRANGEBYSCORE', key, '0', '0' },
}

local missing = {}
for _, command in ipairs(needed) do
  if not redis.acl_check_cmd(unpack(command)) then
    table.insert(missing, command[1])
  end
end
return missing
