global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: fanline
    authorization:
      # A copy of the API key, beside this file.
      credentials_file: api-key
    static_configs:
      # Each node, not the load balancer.
      - targets: ["127.0.0.1:7420"]
