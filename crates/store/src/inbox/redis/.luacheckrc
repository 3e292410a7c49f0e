-- What Redis gives a script, and what trim.lua gives those that it is put before.
std = "lua51"
read_globals = { "redis", "cmsgpack", "KEYS", "ARGV", "trim" }
files["trim.lua"] = { ignore = { "211/trim" } }
