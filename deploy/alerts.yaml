# Example Prometheus rules, for a scrape job named "driftlock". Tune the thresholds to your site.
groups:
  - name: driftlock
    rules:
      - alert: DriftlockGatewayDown
        expr: up{job="driftlock"} == 0
        for: 2m
        labels: { severity: critical }
        annotations: { summary: "The gateway at {{ $labels.instance }} does not answer" }

      - alert: DriftlockGatewayUnhealthy
        expr: driftlock_healthy == 0
        for: 1m
        labels: { severity: critical }
        annotations: { summary: "Time or groups are not served. driftlock status says why" }

      - alert: DriftlockBoundProvedWrong
        expr: increase(driftlock_audit_failures_total[15m]) > 0
        labels: { severity: critical }
        annotations: { summary: "A board gave bounds that missed the true time. Check its rating" }

      - alert: DriftlockBoardsInTrouble
        expr: driftlock_nodes{state!="synced", state!="asleep"} > 0
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "Boards in the state {{ $labels.state }}: {{ $value }}" }

      - alert: DriftlockAppThrowing
        expr: driftlock_node_throwing == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          { summary: "The app on {{ $labels.id }} is throwing. driftlock status has the line" }

      - alert: DriftlockNoRequests
        expr: rate(driftlock_requests_total{outcome="answered"}[15m]) == 0
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "No board has asked for the time" }

      - alert: DriftlockWideBound
        expr: driftlock_worst_bound_seconds > 0.1
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "A board may be off by {{ $value | humanizeDuration }}" }

      - alert: DriftlockBoardsUnbounded
        expr: driftlock_unbounded_nodes > 0
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "Online boards that may be off by any amount: {{ $value }}" }

      - alert: DriftlockErasChanging
        expr: changes(driftlock_era[1h]) > 3
        labels: { severity: warning }
        annotations:
          { summary: "The gateway keeps restarting or stalling, or its clock is being set" }

      - alert: DriftlockHostUnsynchronised
        expr: driftlock_host_synchronised == 0
        for: 1h
        labels: { severity: warning }
        annotations: { summary: "Boards agree with each other, but may be far from UTC" }

      - alert: DriftlockHistoryLost
        expr: driftlock_history_ok == 0
        for: 5m
        labels: { severity: warning }
        annotations: { summary: "The history is not being written. Check the disk" }

      - alert: DriftlockGroupNeedsAttention
        expr: driftlock_group_troubles{kind!="grants-wait", kind!="recovered"} > 0
        for: 5m
        labels: { severity: warning }
        annotations: { summary: "Groups: {{ $labels.kind }}. driftlock groups says where" }

      - alert: DriftlockMessagesHeld
        expr: driftlock_held_messages > 0
        for: 5m
        labels: { severity: warning }
        annotations: { summary: "Publishers wait for a client that is away. The log names it" }

      - alert: DriftlockMessagesDiscarded
        expr: increase(driftlock_discarded_messages_total[1h]) > 0
        labels: { severity: warning }
        annotations: { summary: "A client will never get messages that waited for it" }

      - alert: DriftlockLoginsRefused
        expr: increase(driftlock_refused_logins_total[15m]) > 10
        labels: { severity: warning }
        annotations: { summary: "Something keeps using a wrong or revoked login. The log names it" }
