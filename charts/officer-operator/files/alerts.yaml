groups:
  - name: officer-operator
    rules:
      - alert: OfficerOperatorDown
        expr: absent(muster_officer_leader{job="officer-operator-metrics"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of officer-operator leads.
          description: Transcripts wait in their pods, and go when a pod does. See the operator's pods and log.
      - alert: OfficerOperatorWatchBroken
        expr: muster_officer_watch_healthy{job="officer-operator-metrics"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: officer-operator cannot watch the cluster.
          description: New lines wait until it can. See the API server, and the operator's log.
      - alert: OfficerEventsDropped
        expr: sum by (result) (increase(muster_officer_transcript_events_total{job="officer-operator-metrics", result=~"dropped_.*"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Transcript events will never reach HQ ({{ $labels.result }}).
          description: kubectl get claimeditems -A shows whose, under Dropped.
      - alert: OfficerLinesUnreadable
        expr: sum(increase(muster_officer_transcript_unreadable_lines_total{job="officer-operator-metrics"}[15m])) > 0
        labels: {severity: info}
        annotations:
          summary: Transcript lines were corrupt or too long to read.
          description: A ClaimedItem counts its own in status.events.unreadable.
      - alert: OfficerDeliveryStuck
        expr: |
          sum(muster_officer_pending_events{job="officer-operator-metrics"}) > 0
          unless sum(increase(muster_officer_transcript_events_total{job="officer-operator-metrics", result="posted"}[5m])) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Events wait, and HQ takes none.
          description: officerctl status names the cause and the remedy.
      - alert: OfficerClaimsStuck
        expr: sum by (reason) (muster_officer_claims{job="officer-operator-metrics", phase!~"Finished|Stopped", reason=~"Ccd.*|HQ.*|Secret.*|AmbiguousInstance"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} claims are held up by {{ $labels.reason }}."
          description: officerctl status names them and the remedy.
      - alert: OfficerHQDiskFilling
        expr: muster_officer_hq_disk_free_bytes{job="officer-operator-hq"} / muster_officer_hq_disk_bytes{job="officer-operator-hq"} < 0.2
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The bundled HQ's disk has {{ $value | humanizePercentage }} left.
          description: Once it is full, all forwarding stops. Enlarge the volume, or set HQ_RETAIN_SIZE or HQ_RETAIN_AGE in hq.env while there is still room.
