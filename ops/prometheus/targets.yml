# The HOST:PORT of each process's --metrics. Prometheus follows changes to this file.
- targets:
    - 127.0.0.1:9464
