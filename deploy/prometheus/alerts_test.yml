# promtool test rules deploy/prometheus/alerts_test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: three late minutes alert nobody
    interval: 1m
    input_series:
      - { series: 'fanline_delivery_lag_seconds{job="fanline",instance="a"}', values: 1x400 40x2 1x60 }
    alert_rule_test:
      - { eval_time: 407m, alertname: FanlineDeliveryBudgetBurningFast }
      - { eval_time: 425m, alertname: FanlineDeliveryBudgetBurningSlowly }

  - name: lasting lag on any node pages, and the page ends soon after the lag does
    interval: 1m
    input_series:
      - { series: 'fanline_delivery_lag_seconds{job="fanline",instance="a"}', values: 1x500 }
      - { series: 'fanline_delivery_lag_seconds{job="fanline",instance="b"}', values: 1x400 40x39 1x60 }
    alert_rule_test:
      - eval_time: 413m
        alertname: FanlineDeliveryBudgetBurningFast
        exp_alerts:
          - exp_labels: { job: fanline, severity: page }
            exp_annotations: { summary: Delivery has used 2% of its 30-day budget in an hour }
      - eval_time: 440m
        alertname: FanlineDeliveryBudgetBurningSlowly
        exp_alerts:
          - exp_labels: { job: fanline, severity: ticket }
            exp_annotations: { summary: Delivery has used 5% of its 30-day budget in six hours }
      - { eval_time: 447m, alertname: FanlineDeliveryBudgetBurningFast }

  - name: a webhook that stays behind alerts once however many nodes say so, and one that soon catches up does not
    interval: 1m
    input_series:
      - { series: 'fanline_webhook_lag_seconds{job="fanline",instance="a",webhook="dead"}', values: 0+60x20 0x10 }
      - { series: 'fanline_webhook_lag_seconds{job="fanline",instance="b",webhook="dead"}', values: 0+60x20 0x10 }
      - { series: 'fanline_webhook_lag_seconds{job="fanline",instance="a",webhook="busy"}', values: 1x9 400x3 1x20 }
    alert_rule_test:
      - { eval_time: 9m, alertname: FanlineWebhookBehind }
      - eval_time: 13m
        alertname: FanlineWebhookBehind
        exp_alerts:
          - exp_labels: { job: fanline, webhook: dead, severity: ticket }
            exp_annotations: { summary: The webhook dead is more than 5 minutes behind }
      - { eval_time: 22m, alertname: FanlineWebhookBehind }

  - name: a gap in a webhook's events pages for an hour
    interval: 1m
    input_series:
      - { series: 'fanline_webhook_gaps_total{job="fanline",instance="a",webhook="dead"}', values: 0x10 1x80 }
      - { series: 'fanline_webhook_gaps_total{job="fanline",instance="a",webhook="well"}', values: 0x90 }
    alert_rule_test:
      - { eval_time: 10m, alertname: FanlineWebhookMissedEvents }
      - eval_time: 12m
        alertname: FanlineWebhookMissedEvents
        exp_alerts:
          - exp_labels: { job: fanline, webhook: dead, severity: page }
            exp_annotations: { summary: Events were trimmed before the webhook dead got them }
      - { eval_time: 80m, alertname: FanlineWebhookMissedEvents }

  - name: a node in every kind of trouble raises each of the other alerts, and a healthy one none
    interval: 1m
    input_series:
      - { series: 'up{job="fanline",instance="bad"}', values: 0x20 }
      - { series: 'up{job="fanline",instance="good"}', values: 1x20 }
      - { series: 'fanline_database_up{instance="bad"}', values: 0x20 }
      - { series: 'fanline_database_up{instance="good"}', values: 1x20 }
      - { series: 'fanline_inbox_partitions_unreachable{instance="bad"}', values: 11x20 }
      - { series: 'fanline_inbox_partitions_unreachable{instance="good"}', values: 0x20 }
      - { series: 'fanline_live_streams{instance="bad"}', values: 95x20 }
      - { series: 'fanline_live_streams{instance="good"}', values: 85x20 }
      - { series: 'fanline_live_stream_limit{instance="bad"}', values: 100x20 }
      - { series: 'fanline_live_stream_limit{instance="good"}', values: 100x20 }
      - { series: 'fanline_http_requests_total{job="bad",route="/v1/posts",status="2xx"}', values: 0+1000x20 }
      - { series: 'fanline_http_requests_total{job="bad",route="/v1/posts",status="5xx"}', values: 0+20x20 }
      - { series: 'fanline_http_requests_total{job="good",route="/v1/posts",status="2xx"}', values: 0+1000x20 }
      - { series: 'fanline_http_requests_total{job="good",route="/v1/posts",status="5xx"}', values: 0+5x20 }
    promql_expr_test:
      - expr: count by (alertname, instance, job) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - { labels: '{alertname="FanlineNodeDown",instance="bad",job="fanline"}', value: 1 }
          - { labels: '{alertname="FanlineDatabaseUnreachable",instance="bad"}', value: 1 }
          - { labels: '{alertname="FanlineInboxesUnreachable",instance="bad"}', value: 1 }
          - { labels: '{alertname="FanlineStreamsNearLimit",instance="bad"}', value: 1 }
          - { labels: '{alertname="FanlineRequestsFailing",job="bad"}', value: 1 }
