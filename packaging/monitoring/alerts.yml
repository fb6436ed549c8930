# Prometheus's rules for stepfence. Name this file under rule_files.
groups:
  - name: stepfence
    rules:
      - alert: StepfenceServiceDown
        expr: stepfence_service_up == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The node service on {{ $labels.instance }} does not answer. Run 'systemctl restart stepfence' there."
      - alert: StepfenceConfigBroken
        expr: stepfence_config_valid == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The config on {{ $labels.instance }} is broken. Run 'stepfence check' there."
      - alert: StepfenceLeftovers
        expr: stepfence_user_leftover_bytes > 2 ^ 30
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Ended jobs of {{ $labels.user }} still hold {{ $value | humanize1024 }}B on {{ $labels.node }}."
      - alert: StepfenceKillsWithinShare
        expr: increase(stepfence_gave_way_total{held="share"}[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "A job on {{ $labels.instance }} had a kill within its share. Slurm may give out more than the quota or the node's cap."
      - alert: StepfenceSizerStopped
        expr: >-
          count(max_over_time(stepfence_sizer_rounds_total[1d]))
          unless sum(increase(stepfence_sizer_rounds_total[15m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The sizer has finished no round for 20 minutes. See 'journalctl -u stepfence-size'."
      # Old metrics would hide all of the above.
      - alert: StepfenceMetricsStale
        expr: time() - node_textfile_mtime_seconds{file=~".*stepfence.prom"} > 600
        labels: {severity: warning}
        annotations:
          summary: "The metrics of {{ $labels.instance }} are old. See 'journalctl -u stepfence-metrics' there."
