# A broker and a worker, to try Culvert with: docker compose --file deploy/compose.yaml up
services:
  kafka:
    image: apache/kafka:4.1.1
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1

  culvert:
    build: {context: .., dockerfile: deploy/Containerfile}
    depends_on: [kafka]
    # Whoever reaches this port can run connectors: see "Passwords" in docs/worker.md.
    ports: ["127.0.0.1:8083:8083"]
    # A stop stores all that has been read. A kill after this loses nothing either.
    stop_grace_period: 2m
    environment:
      CONNECT_BOOTSTRAP_SERVERS: kafka:9092
      CONNECT_REST_ADVERTISED_HOST_NAME: culvert
      CONNECT_REST_PORT: 8083
      CONNECT_GROUP_ID: culvert
      CONNECT_CONFIG_STORAGE_TOPIC: culvert-configs
      CONNECT_OFFSET_STORAGE_TOPIC: culvert-offsets
      CONNECT_STATUS_STORAGE_TOPIC: culvert-statuses
      CONNECT_CONFIG_STORAGE_REPLICATION_FACTOR: 1
      CONNECT_OFFSET_STORAGE_REPLICATION_FACTOR: 1
      CONNECT_STATUS_STORAGE_REPLICATION_FACTOR: 1
      CONNECT_EXACTLY_ONCE_SOURCE_SUPPORT: enabled
      CONNECT_KEY_CONVERTER: org.apache.kafka.connect.storage.StringConverter
      CONNECT_VALUE_CONVERTER: org.apache.kafka.connect.json.JsonConverter
      CONNECT_VALUE_CONVERTER_SCHEMAS_ENABLE: "false"
      CONNECT_LOG4J_ROOT_LOGLEVEL: INFO
      CULVERT_LOG_FORMAT: json
