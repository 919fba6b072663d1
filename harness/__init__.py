"""Real Kafka and MinIO on loopback, their clients, and a worker run as a process, for tests and benchmarks."""
