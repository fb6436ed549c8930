# For 'promtool test rules'. Each rule fires for one series, and stays quiet for its neighbour.
rule_files: [monitoring/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'stepfence_service_up{instance="dead"}', values: '0x90'}
      - {series: 'stepfence_service_up{instance="restarted"}', values: '1x67 0 0 0 1x20'}
      - {series: 'stepfence_config_valid{instance="broken"}', values: '0x90'}
      - {series: 'stepfence_config_valid{instance="good"}', values: '1x90'}
      - {series: 'stepfence_user_leftover_bytes{node="n1",user="bob"}', values: '2147483648x90'}
      - {series: 'stepfence_user_leftover_bytes{node="n2",user="bob"}', values: '1048576x90'}
      - {series: 'stepfence_gave_way_total{instance="packed",held="share"}', values: '0x40 1x50'}
      - {series: 'stepfence_gave_way_total{instance="lends",held="loan"}', values: '0+1x90'}
      - {series: 'stepfence_gave_way_total{instance="rebooted",held="share"}', values: '3x40 0x50'}
      - {series: 'stepfence_sizer_rounds_total{instance="head"}', values: '1+1x30 31x60'}
      - {series: 'node_textfile_mtime_seconds{instance="old",file="/x/stepfence.prom"}', values: '0x90'}
      - {series: 'node_textfile_mtime_seconds{instance="new",file="/x/stepfence.prom"}', values: '0+60x90'}
    promql_expr_test:
      - expr: ALERTS{alertstate="firing",alertname="StepfenceSizerStopped"}
        eval_time: 30m
        exp_samples: []
      - expr: count by (alertname, instance, node) (ALERTS{alertstate="firing"})
        eval_time: 70m
        exp_samples:
          - {labels: '{alertname="StepfenceServiceDown",instance="dead"}', value: 1}
          - {labels: '{alertname="StepfenceConfigBroken",instance="broken"}', value: 1}
          - {labels: '{alertname="StepfenceLeftovers",node="n1"}', value: 1}
          - {labels: '{alertname="StepfenceKillsWithinShare",instance="packed"}', value: 1}
          - {labels: '{alertname="StepfenceSizerStopped"}', value: 1}
          - {labels: '{alertname="StepfenceMetricsStale",instance="old"}', value: 1}
    alert_rule_test:
      - alertname: StepfenceLeftovers
        eval_time: 70m
        exp_alerts:
          - exp_labels: {severity: warning, node: n1, user: bob}
            exp_annotations: {summary: Ended jobs of bob still hold 2GiB on n1.}
  # A site without a sizer, and one whose sizer did not come back after a reboot.
  - interval: 1m
    input_series:
      - {series: 'stepfence_sizer_rounds_total{instance="head"}', values: '_x30 1+1x10 stale'}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 25m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 70m
        exp_samples: [{labels: '{alertname="StepfenceSizerStopped"}', value: 1}]
