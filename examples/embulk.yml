# A topic's fields to standard output.
in:
  type: kafka
  brokers: [localhost:9092]
  topics: [orders]
  serialize_format: json
  columns:
    - {name: id, type: string}
    - {name: country, type: string}
out:
  type: stdout
