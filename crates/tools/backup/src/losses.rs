//! What a config does not store, and so what no restore can bring back.

use culvert_object_sink::archive::{Arrangement, Field, Notation};
use culvert_plugin::Form;

use super::Backup;

impl Backup<'_> {
    /// Each completes "it does not store …". A config without any is lossless.
    pub fn losses(self) -> Vec<String> {
        let (archive, notation) = (self.archive, self.archive.notation(Field::Value));
        let [key, value, header] = self.connector.pipeline.converters().map(|converter| converter.form());
        let is_header_exact = matches!(header, Form::Exact(_) | Form::Text);
        let mut losses = Vec::new();
        for (field, name, form) in
            [(Field::Key, "keys", key), (Field::Value, "values", value), (Field::Headers, "headers", header)]
        {
            let is_named = field == Field::Key && archive.names_keys() && form == Form::Text;
            if archive.holds(field) || is_named {
                losses.extend(conversion_loss(field, name, &form, archive.notation(field)));
            } else {
                losses.push(name.to_owned());
            }
        }
        let has_offsets = archive.holds(Field::Offset);
        let others = [
            (!archive.holds(Field::Timestamp), "timestamps"),
            (!archive.names_partitions(), "partitions"),
            (archive.keeps_latest(), "any record of a key but its last"),
            (
                !has_offsets && archive.arrangement() != Arrangement::Sequential,
                "offsets, and so the order between a partition's objects",
            ),
            (matches!(notation, Notation::Csv { .. }), "the difference between empty and null"),
            (notation == Notation::Csv { raw_value: true }, "where a value with a line break ends"),
            (notation == Notation::Bytes, "where a value that holds the separator ends"),
            (
                archive.notation(Field::Key) == Notation::Bytes && archive.holds(Field::Key),
                "where a key that holds the separator ends",
            ),
            (archive.drops_tombstones(), "records whose value is null"),
            (
                archive.converts_debezium_types(),
                "Debezium's types as the topic has them, so `restore` refuses it",
            ),
            (archive.projects_values(), "the fields that a file's schema lacks"),
            (
                archive.lists_headers_as_text() && !is_header_exact,
                "the difference between a header's bytes and their base64",
            ),
            (
                notation == Notation::Tabular
                    && archive.holds(Field::Headers)
                    && !archive.lists_headers_as_text(),
                "the order of headers, or more than the last of each name",
            ),
            (
                self.connector.pipeline.has_transform(|transform| transform.changes_data()),
                "whatever the transforms change or drop",
            ),
        ];
        losses.extend(others.into_iter().filter(|(applies, _)| *applies).map(|(_, loss)| loss.to_owned()));
        losses
    }
}

fn conversion_loss(field: Field, name: &str, form: &Form, notation: Notation) -> Option<String> {
    Some(match (notation, field, form) {
        (Notation::Json { is_verbatim: true }, Field::Value, _) => {
            "the line breaks and margins of values".to_owned()
        }
        (Notation::Csv { .. }, Field::Headers, _) | (.., Form::Exact(_)) => return None,
        (.., Form::Text) => format!("bytes in {name} that are not text"),
        (Notation::Json { .. }, _, Form::Registered) => {
            format!("the schemas of {name}, which come back as JSON")
        }
        (.., Form::Parsed | Form::Registered) => {
            format!("the exact bytes of {name}, which are converted again")
        }
    })
}
