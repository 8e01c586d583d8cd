# Prometheus alert rules for `starcast serve`. runbook.md has an entry for each.
#
# Growth is a count less its lowest recent value on any server. `increase` would miss what happened
# between two servers, and when a Redis failover sets a count back a little it would see a reset.
groups:
  - name: starcast
    rules:
      - alert: StarcastUnreadable
        expr: |
          max by (model) (max_over_time(starcast_model_up[6h])) unless on (model) starcast_model_up == 1
          or absent(max_over_time(starcast_model_up[6h]))
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No server can read the model, so the other alerts are blind.
          runbook: docs/runbook.md#starcastunreadable

      - alert: StarcastNoLiveWorker
        expr: max by (model) (starcast_learning) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No worker is learning {{ $labels.model }}.
          runbook: docs/runbook.md#starcastnoliveworker

      - alert: StarcastLagging
        expr: max by (model) (starcast_lag_messages) > 10000
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The worker of {{ $labels.model }} is over 10,000 messages behind.
          runbook: docs/runbook.md#starcastlagging

      - alert: StarcastReviewsButNoStars
        expr: |
          max by (model) (starcast_reviews_total) - min by (model) (min_over_time(starcast_reviews_total[1h])) >= 10
          and
          max by (model) (starcast_rated_total) - min by (model) (min_over_time(starcast_rated_total[1h])) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Reviews reach {{ $labels.model }}, and no stars do.
          runbook: docs/runbook.md#starcastreviewsbutnostars

      - alert: StarcastSilent
        expr: |
          max by (model) (starcast_last_star_age_seconds) > 6 * 3600
          and
          max by (model) (starcast_reviews_total) - min by (model) (min_over_time(starcast_reviews_total[1h])) < 10
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Neither reviews nor stars reach {{ $labels.model }}.
          runbook: docs/runbook.md#starcastsilent

      - alert: StarcastDeadLetters
        expr: |
          max by (model) (starcast_dead_letters_total) - min by (model) (min_over_time(starcast_dead_letters_total[15m]))
          > 0.001 *
          (max by (model) (starcast_reviews_total) - min by (model) (min_over_time(starcast_reviews_total[15m])))
        labels: {severity: warning}
        annotations:
          summary: Messages to {{ $labels.model }} are being rejected.
          runbook: docs/runbook.md#starcastdeadletters

      - alert: StarcastDrift
        expr: |
          max by (model) (starcast_drift_alarms_total) - min by (model) (min_over_time(starcast_drift_alarms_total[30m])) > 0
        labels: {severity: warning}
        annotations:
          summary: The error of {{ $labels.model }} has risen.
          runbook: docs/runbook.md#starcastdrift

      - alert: StarcastReviewBombing
        expr: |
          max by (model) (starcast_bombing_alarms_total) - min by (model) (min_over_time(starcast_bombing_alarms_total[30m])) > 0
        labels: {severity: warning}
        annotations:
          summary: A product of {{ $labels.model }} keeps getting the same star, and is not learned.
          runbook: docs/runbook.md#starcastreviewbombing
