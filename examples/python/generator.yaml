# The generator leaves out an operation whose media type it does not know.
content_type_overrides:
  application/openmetrics-text: text/plain
  application/x-ndjson: application/octet-stream
