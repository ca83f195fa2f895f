# Run it with: promtool test rules ops/prometheus/alerts.test.yml
rule_files:
  - alerts.yml
evaluation_interval: 15s

tests:
  - name: a target that is gone for a minute, but not one missed scrape
    interval: 15s
    input_series:
      - series: 'up{job="rds4j", instance="a"}'
        values: 1 0 1 0x8
      - series: 'up{job="other", instance="b"}'
        values: 0x11
    alert_rule_test:
      - {alertname: Rds4jScrapeFailing, eval_time: 90s, exp_alerts: []}
      - alertname: Rds4jScrapeFailing
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, job: rds4j, instance: a}
            exp_annotations: {summary: "a does not answer scrapes"}

  - name: a peer that stays down, but not one that reconnects or has left
    interval: 15s
    input_series:
      - series: 'rds4j_connections{node="a", state="down", transport="none"}'
        values: 0 1 0 2 2 2
      - series: 'rds4j_connections{node="b", state="left", transport="none"}'
        values: 1x5
    alert_rule_test:
      - {alertname: Rds4jPeerDown, eval_time: 45s, exp_alerts: []}
      - alertname: Rds4jPeerDown
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: warning, node: a}
            exp_annotations: {summary: "a has lost 2 of its peers"}

  - name: a datagram that has waited for over 30 seconds
    interval: 15s
    input_series:
      - series: 'rds4j_oldest_pending_age_seconds{node="a"}'
        values: 0+15x5
    alert_rule_test:
      - {alertname: Rds4jDatagramsStuck, eval_time: 45s, exp_alerts: []}
      - alertname: Rds4jDatagramsStuck
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: critical, node: a}
            exp_annotations: {summary: "a has had a datagram unacknowledged for 1m 0s"}

  - name: one lost datagram, but not a cancelled one
    interval: 15s
    input_series:
      - series: 'rds4j_datagrams_failed_total{node="a", reason="unknown"}'
        values: 3 3 3 4
      - series: 'rds4j_datagrams_failed_total{node="a", reason="cancelled"}'
        values: 0+9x3
    alert_rule_test:
      - {alertname: Rds4jSendsFailing, eval_time: 30s, exp_alerts: []}
      - alertname: Rds4jSendsFailing
        eval_time: 45s
        exp_alerts:
          - exp_labels: {severity: critical, node: a, reason: unknown}
            exp_annotations: {summary: "Datagrams from a have ended as unknown"}

  - name: one dropped arrival, but not a counter that starts again
    interval: 15s
    input_series:
      - series: 'rds4j_datagrams_dropped_total{node="a", reason="unread"}'
        values: 7 7 0 1
    alert_rule_test:
      - {alertname: Rds4jArrivalsDropped, eval_time: 30s, exp_alerts: []}
      - alertname: Rds4jArrivalsDropped
        eval_time: 45s
        exp_alerts:
          - exp_labels: {severity: warning, node: a, reason: unread}
            exp_annotations: {summary: "a has dropped arriving datagrams as unread"}

  - name: one link that keeps breaking, but not many that break once
    interval: 15s
    input_series:
      - series: 'rds4j_reconnects_total{node="a"}'
        values: 0 1 1 1 9
      - series: 'rds4j_connections{node="a", state="up", transport="tcp"}'
        values: 1x4
      - series: 'rds4j_reconnects_total{node="b"}'
        values: 0 100x3
      - series: 'rds4j_connections{node="b", state="up", transport="ib"}'
        values: 100x4
    alert_rule_test:
      - {alertname: Rds4jLinksFlapping, eval_time: 45s, exp_alerts: []}
      - alertname: Rds4jLinksFlapping
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: warning, node: a}
            exp_annotations: {summary: "a has reconnected over five times a peer in five minutes"}

  - name: repeated refusals, but not one
    interval: 15s
    input_series:
      - series: 'rds4j_link_errors_total{node="a", reason="tls"}'
        values: 0 1 1 1 20
    alert_rule_test:
      - {alertname: Rds4jLinksRefused, eval_time: 45s, exp_alerts: []}
      - alertname: Rds4jLinksRefused
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: warning, node: a, reason: tls}
            exp_annotations: {summary: "a keeps refusing links, for the reason tls"}

  - name: a port of ours that stays congested, but not a peer's
    interval: 15s
    input_series:
      - series: 'rds4j_ports_congested{node="a", side="local"}'
        values: 1 0 2x9
      - series: 'rds4j_ports_congested{node="b", side="remote"}'
        values: 2x11
    alert_rule_test:
      - {alertname: Rds4jReaderBehind, eval_time: 2m15s, exp_alerts: []}
      - alertname: Rds4jReaderBehind
        eval_time: 2m30s
        exp_alerts:
          - exp_labels: {severity: warning, node: a, side: local}
            exp_annotations: {summary: "a has 2 ports whose senders must wait"}

  - name: memory that stays nearly full in one direction
    interval: 15s
    input_series:
      - series: 'rds4j_memory_used_bytes{node="a", direction="receive"}'
        values: 0 80x5
      - series: 'rds4j_memory_used_bytes{node="a", direction="send"}'
        values: 60x6
      - series: 'rds4j_memory_limit_bytes{node="a", direction="receive"}'
        values: 100x6
      - series: 'rds4j_memory_limit_bytes{node="a", direction="send"}'
        values: 100x6
    alert_rule_test:
      - {alertname: Rds4jMemoryHigh, eval_time: 1m, exp_alerts: []}
      - alertname: Rds4jMemoryHigh
        eval_time: 1m15s
        exp_alerts:
          - exp_labels: {severity: warning, node: a, direction: receive}
            exp_annotations: {summary: "a uses 80% of its receive memory"}

  - name: lag that lasts, but not one pause
    interval: 15s
    input_series:
      - series: 'rds4j_work_queue_lag_seconds{node="a"}'
        values: 3 0.001 0.5x5
    alert_rule_test:
      - {alertname: Rds4jWorkQueueLagging, eval_time: 1m15s, exp_alerts: []}
      - alertname: Rds4jWorkQueueLagging
        eval_time: 1m30s
        exp_alerts:
          - exp_labels: {severity: warning, node: a}
            exp_annotations: {summary: "Timers and reconnects on a run 500ms late"}

  - name: a failed operation among many that succeed
    interval: 15s
    input_series:
      - series: 'rds4j_rdma_operations_total{node="a", outcome="failure"}'
        values: 0 0 1
      - series: 'rds4j_rdma_operations_total{node="a", outcome="success"}'
        values: 0+500x2
    alert_rule_test:
      - {alertname: Rds4jRdmaFailing, eval_time: 15s, exp_alerts: []}
      - alertname: Rds4jRdmaFailing
        eval_time: 30s
        exp_alerts:
          - exp_labels: {severity: warning, node: a, outcome: failure}
            exp_annotations: {summary: "RDMA operations from a have failed"}

  - name: a relay that skips a target
    interval: 15s
    input_series:
      - series: 'rds4j_relay_dropped_total{target="b"}'
        values: 0 0 100
    alert_rule_test:
      - {alertname: Rds4jRelayDropping, eval_time: 15s, exp_alerts: []}
      - alertname: Rds4jRelayDropping
        eval_time: 30s
        exp_alerts:
          - exp_labels: {severity: critical, target: b}
            exp_annotations: {summary: "A relay has dropped datagrams for b"}

  - name: calls that keep failing, but not a few, nor refusals
    interval: 15s
    input_series:
      - series: 'rds4j_rpc_client_calls_seconds_count{instance="a", procedure="put", outcome="ok"}'
        values: 0+80x12
      - series: 'rds4j_rpc_client_calls_seconds_count{instance="a", procedure="put", outcome="timeout"}'
        values: 0+10x12
      - series: 'rds4j_rpc_client_calls_seconds_count{instance="a", procedure="put", outcome="lost"}'
        values: 0+10x12
      - series: 'rds4j_rpc_client_calls_seconds_count{instance="a", procedure="get", outcome="ok"}'
        values: 0+50x12
      - series: 'rds4j_rpc_client_calls_seconds_count{instance="a", procedure="get", outcome="refused"}'
        values: 0+49x12
      - series: 'rds4j_rpc_client_calls_seconds_count{instance="a", procedure="get", outcome="timeout"}'
        values: 0+1x12
    alert_rule_test:
      - {alertname: Rds4jCallsFailing, eval_time: 1m, exp_alerts: []}
      - alertname: Rds4jCallsFailing
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, procedure: put}
            exp_annotations: {summary: "20% of the calls of put from a fail"}

  - name: a handler that keeps throwing, but not one that refuses
    interval: 15s
    input_series:
      - series: 'rds4j_rpc_server_calls_seconds_count{instance="a", procedure="put", outcome="ok"}'
        values: 0+90x12
      - series: 'rds4j_rpc_server_calls_seconds_count{instance="a", procedure="put", outcome="system_error"}'
        values: 0+10x12
      - series: 'rds4j_rpc_server_calls_seconds_count{instance="a", procedure="get", outcome="refused"}'
        values: 0+50x12
    alert_rule_test:
      - {alertname: Rds4jHandlersFailing, eval_time: 1m, exp_alerts: []}
      - alertname: Rds4jHandlersFailing
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, procedure: put}
            exp_annotations: {summary: "The handler of put on a fails 10% of its calls"}

  - name: calls turned away as busy or late, but not one, nor by a restart
    interval: 15s
    input_series:
      - series: 'rds4j_rpc_server_calls_rejected_total{instance="a", procedure="put", reason="busy"}'
        values: 0 0 0 8
      - series: 'rds4j_rpc_server_calls_rejected_total{instance="a", procedure="get", reason="busy"}'
        values: 0 0 0 8
      - series: 'rds4j_rpc_server_calls_rejected_total{instance="a", procedure="put", reason="timeout"}'
        values: 0 1 1 50
      - series: 'rds4j_rpc_server_calls_rejected_total{instance="a", procedure="put", reason="closed"}'
        values: 0+100x3
    alert_rule_test:
      - {alertname: Rds4jServerOverloaded, eval_time: 30s, exp_alerts: []}
      - alertname: Rds4jServerOverloaded
        eval_time: 45s
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, reason: busy}
            exp_annotations: {summary: "a turns calls away, for the reason busy"}
          - exp_labels: {severity: warning, instance: a, reason: timeout}
            exp_annotations: {summary: "a turns calls away, for the reason timeout"}
