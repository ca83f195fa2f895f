# Run it with: prometheus --config.file=ops/prometheus/prometheus.yml
global:
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: rds4j
    file_sd_configs:
      - files:
          - targets.yml
