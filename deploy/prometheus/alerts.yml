# The objective: delivery is less than 5 seconds behind for 99% of each 30 days.
# Lag makes reads dearer, never staler. alerts_test.yml tests these rules.
groups:
  - name: fanline-delivery
    rules:
      - record: job:delivery_late:bool
        expr: max by (job) (fanline_delivery_lag_seconds) > bool 5

      # Each looks at two windows: the long one says that it matters, the short one that it is still going on.
      - alert: FanlineDeliveryBudgetBurningFast
        expr: avg_over_time(job:delivery_late:bool[1h]) > 14.4 * 0.01 and avg_over_time(job:delivery_late:bool[5m]) > 14.4 * 0.01
        for: 2m
        labels: { severity: page }
        annotations:
          summary: Delivery has used 2% of its 30-day budget in an hour

      - alert: FanlineDeliveryBudgetBurningSlowly
        expr: avg_over_time(job:delivery_late:bool[6h]) > 6 * 0.01 and avg_over_time(job:delivery_late:bool[30m]) > 6 * 0.01
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: Delivery has used 5% of its 30-day budget in six hours

      - alert: FanlineInboxesUnreachable
        expr: fanline_inbox_partitions_unreachable > 0
        for: 5m
        labels: { severity: ticket }
        annotations:
          summary: Redis is not serving some inboxes, so their readers are pulled from the database

  - name: fanline-webhooks
    rules:
      # Every node reports the same lag, so this fires once for each webhook.
      - alert: FanlineWebhookBehind
        expr: max by (job, webhook) (fanline_webhook_lag_seconds) > 300
        for: 5m
        labels: { severity: ticket }
        annotations:
          summary: The webhook {{ $labels.webhook }} is more than 5 minutes behind

      - alert: FanlineWebhookMissedEvents
        expr: sum by (job, webhook) (increase(fanline_webhook_gaps_total[1h])) > 0
        labels: { severity: page }
        annotations:
          summary: Events were trimmed before the webhook {{ $labels.webhook }} got them

  - name: fanline-service
    rules:
      - alert: FanlineNodeDown
        expr: up{job="fanline"} == 0
        for: 2m
        labels: { severity: page }
        annotations:
          summary: A node cannot be scraped

      - alert: FanlineDatabaseUnreachable
        expr: fanline_database_up == 0
        for: 1m
        labels: { severity: page }
        annotations:
          summary: A node cannot reach the database

      - alert: FanlineRequestsFailing
        expr: >-
          sum by (job) (rate(fanline_http_requests_total{route=~"/v1/.*", status="5xx"}[5m]))
          / sum by (job) (rate(fanline_http_requests_total{route=~"/v1/.*"}[5m])) > 0.01
        for: 5m
        labels: { severity: page }
        annotations:
          summary: More than 1% of requests fail; the log has their causes

      - alert: FanlineStreamsNearLimit
        expr: fanline_live_streams > 0.9 * fanline_live_stream_limit
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: A node holds over 90% of --max-streams
