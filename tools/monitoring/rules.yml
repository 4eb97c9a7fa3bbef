# SPDX-License-Identifier: GPL-2.0-only OR MIT
# Prometheus alert rules for the metrics of "kpoolctl serve".
groups:
  - name: kpool
    rules:
      - alert: KpoolSaturated
        expr: kpool_queued_tasks > 0 and kpool_active_workers >= kpool_max_workers
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Every worker of {{ $labels.pool }} is busy, and {{ $value }} tasks wait."
          description: "Run: kpoolctl doctor {{ $labels.name }}"

      - alert: KpoolQueueNearlyFull
        expr: kpool_queued_tasks / (kpool_queue_capacity > 0) >= 0.8
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "The queue of {{ $labels.pool }} is {{ $value | humanizePercentage }} full."
          description: "Run: kpoolctl doctor {{ $labels.name }}"

      - alert: KpoolTaskWaitsTooLong
        expr: kpool_oldest_wait_seconds > 30
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: "A task has waited {{ $value | humanizeDuration }} in {{ $labels.pool }}."
          description: "Run: kpoolctl doctor {{ $labels.name }}"

      - alert: KpoolTaskStuck
        expr: kpool_alert{kind="stuck"} == 1
        labels:
          severity: warning
        annotations:
          summary: "A task of {{ $labels.pool }} has run for longer than alert_stuck_ms."
          description: "Run: kpoolctl doctor {{ $labels.name }}"

      - alert: KpoolShedding
        expr: rate(kpool_tasks_shed_total[5m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.pool }} is overloaded, and sheds {{ $value | humanize }} tasks a second."
          description: "Run: kpoolctl doctor {{ $labels.name }}"

      - alert: KpoolRejecting
        expr: rate(kpool_tasks_rejected_total[5m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.pool }} rejects {{ $value | humanize }} tasks a second."
          description: "Run: kpoolctl doctor {{ $labels.name }}"

      - alert: KpoolTasksTimeOut
        expr: >-
          rate(kpool_tasks_overran_total[5m])
          + ignoring (outcome) rate(kpool_tasks_ended_total{outcome="expired"}[5m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "Tasks of {{ $labels.pool }} reach their queue or run timeout."
          description: "Run: kpoolctl doctor {{ $labels.name }}"

      - alert: KpoolCannotStartThreads
        expr: rate(kpool_threads_failed_total[5m]) > 0
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.pool }} cannot start its workers."
          description: "Check the program's limits on processes and memory."

      - alert: KpoolDown
        expr: kpool_up == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.pool }} does not answer."
          description: "Its program is stopped or hung, or kpoolctl cannot open /dev/kpool."

      # Add the names of other batch jobs, whose pools are meant to end: name!~"hash|backup".
      - alert: KpoolVanished
        expr: >-
          group by (job, instance, name) (last_over_time(kpool_up{name!~"hash"}[1h]))
          unless on (job, instance, name) kpool_up
          and on (job, instance) up == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "No pool named {{ $labels.name }} is left on {{ $labels.instance }}."
          description: "There was one in the last hour. Its program has ended and not come back."
