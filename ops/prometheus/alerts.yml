# What to do about each alert is in docs/operations.md.
groups:
  - name: rds4j
    rules:
      - alert: Rds4jScrapeFailing
        expr: up{job="rds4j"} == 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} does not answer scrapes"

      - alert: Rds4jPeerDown
        expr: sum without (state, transport) (rds4j_connections{state="down"}) > 0
        for: 15s
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.node }} has lost {{ $value }} of its peers"

      - alert: Rds4jDatagramsStuck
        expr: rds4j_oldest_pending_age_seconds > 30
        for: 15s
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.node }} has had a datagram unacknowledged for {{ $value | humanizeDuration }}"

      # The other reasons are the program's own choice, or show in Rds4jRdmaFailing.
      - alert: Rds4jSendsFailing
        expr: increase(rds4j_datagrams_failed_total{reason=~"no_such_port|expired|unknown"}[5m]) > 0
        labels:
          severity: critical
        annotations:
          summary: "Datagrams from {{ $labels.node }} have ended as {{ $labels.reason }}"

      - alert: Rds4jArrivalsDropped
        expr: increase(rds4j_datagrams_dropped_total[5m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.node }} has dropped arriving datagrams as {{ $labels.reason }}"

      - alert: Rds4jLinksFlapping
        expr: >-
          increase(rds4j_reconnects_total[5m])
          > 5 * clamp_min(sum without (state, transport) (rds4j_connections{state=~"up|down"}), 1)
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.node }} has reconnected over five times a peer in five minutes"

      # A restart may cost one or two. A peer that is set up wrongly keeps dialling.
      - alert: Rds4jLinksRefused
        expr: increase(rds4j_link_errors_total[5m]) > 2
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.node }} keeps refusing links, for the reason {{ $labels.reason }}"

      - alert: Rds4jReaderBehind
        expr: rds4j_ports_congested{side="local"} > 0
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.node }} has {{ $value }} ports whose senders must wait"

      # Back-pressure begins at three quarters of the receive memory.
      - alert: Rds4jMemoryHigh
        expr: rds4j_memory_used_bytes / rds4j_memory_limit_bytes > 0.7
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.node }} uses {{ $value | humanizePercentage }} of its {{ $labels.direction }} memory"

      - alert: Rds4jWorkQueueLagging
        expr: rds4j_work_queue_lag_seconds > 0.25
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: "Timers and reconnects on {{ $labels.node }} run {{ $value | humanizeDuration }} late"

      - alert: Rds4jRdmaFailing
        expr: increase(rds4j_rdma_operations_total{outcome="failure"}[5m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "RDMA operations from {{ $labels.node }} have failed"

      # A relay acknowledges what it then skips, so no send fails.
      - alert: Rds4jRelayDropping
        expr: increase(rds4j_relay_dropped_total[5m]) > 0
        labels:
          severity: critical
        annotations:
          summary: "A relay has dropped datagrams for {{ $labels.target }}"

      # The outcomes that are left out are the program's own choice.
      - alert: Rds4jCallsFailing
        expr: >-
          sum without (outcome) (rate(rds4j_rpc_client_calls_seconds_count{outcome!~"ok|refused|cancelled|interrupted|closed"}[2m]))
          / sum without (outcome) (rate(rds4j_rpc_client_calls_seconds_count[2m])) > 0.05
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $value | humanizePercentage }} of the calls of {{ $labels.procedure }} from {{ $labels.instance }} fail"

      # A server's clients may have no metrics.
      - alert: Rds4jHandlersFailing
        expr: >-
          sum without (outcome) (rate(rds4j_rpc_server_calls_seconds_count{outcome="system_error"}[2m]))
          / sum without (outcome) (rate(rds4j_rpc_server_calls_seconds_count[2m])) > 0.05
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "The handler of {{ $labels.procedure }} on {{ $labels.instance }} fails {{ $value | humanizePercentage }} of its calls"

      - alert: Rds4jServerOverloaded
        expr: sum without (procedure) (increase(rds4j_rpc_server_calls_rejected_total{reason=~"busy|timeout"}[5m])) > 10
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} turns calls away, for the reason {{ $labels.reason }}"
