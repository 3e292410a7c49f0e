-- What Redis gives a script, and what scripts.rs and trim.lua put before it.
std = "lua51"
read_globals = {
  "redis", "cmsgpack", "KEYS", "ARGV",
  "PARTITIONS", "REFERENCE_BYTES", "HEADER_BYTES", "WATERMARK_BYTES", "trim",
}
files["trim.lua"] = { ignore = { "211/trim" } }
