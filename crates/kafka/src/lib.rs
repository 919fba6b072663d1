//! librdkafka, behind Java's client properties.
