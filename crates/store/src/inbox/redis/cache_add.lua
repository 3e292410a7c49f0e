-- Stores entries of the shared cache, unless its stamp has moved.
-- KEYS: the stamp, then the entries. ARGV: the stamp, the entries' life in ms, then their values.
if redis.call('GET', KEYS[1]) ~= ARGV[1] then
  return 0
end
for entry = 2, #KEYS do
  redis.call('PSETEX', KEYS[entry], ARGV[2], ARGV[entry + 1])
end
return 1
