//! Whether a truncation is safe. It lies in one partition, so it would also delete what any other has delivered.

use culvert_error::Error;
use culvert_plugin::InputTopic;

use super::source_field_in;
use crate::sink::JdbcSink;

/// Refuses the truncation unless only one partition of the connector's `inputs` feeds its table. `topic` is the
/// record's, and `source` has the values that name its table.
pub fn check_is_alone(
    topic: &str,
    source: &[&str],
    inputs: &[InputTopic],
    sink: &JdbcSink,
) -> Result<(), Error> {
    let table_of = |topic: &str, source: Vec<&str>| {
        let source: Vec<_> = source.into_iter().map(str::to_owned).collect();
        sink.naming.parts(topic, &source).ok().map(|parts| parts.tables(sink))
    };
    let table = table_of(topic, source.to_vec());
    let feeds_it = |input: &&InputTopic| {
        // Another topic's events are not at hand, but Debezium names a topic after its table.
        let fields = sink.naming.source_fields().iter().zip(source);
        let likely = fields.map(|(field, &own)| source_field_in(&input.name, field).unwrap_or(own));
        input.name == topic || table_of(&input.routed_name, likely.collect()) == table
    };
    let mut feeders: Vec<_> = inputs.iter().filter(feeds_it).collect();
    // A transform has routed the record by its contents.
    if feeders.is_empty() {
        feeders.extend(inputs);
    }
    let cause = match feeders[..] {
        [] | [InputTopic { partitions: ..=1, .. }] => return Ok(()),
        [only] => format!("{} has several partitions", only.name),
        [first, second, ..] => format!("{} and {} share its table", first.name, second.name),
    };
    Err(Error::record(format!(
        "a truncation could delete rows that it is not meant for, since {cause}; delete the old rows yourself, and \
         skip it with `truncate.enabled=false`"
    )))
}
