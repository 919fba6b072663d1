//! Where records come from.

mod binary;
mod csv;
pub mod database;
mod delimited;
mod delimiter;
pub mod files;
pub mod input;
mod jsonl;
mod text;

use culvert_config::Section;
use culvert_record::{Arena, Struct, Value};

use super::schema::Record;
use super::sink::Sender;
use culvert_job::json::record_of;

pub trait RecordSource {
    /// Sends every record, in order, and stops at the first that fails.
    fn send_to(&self, sender: &mut Sender<'_>) -> anyhow::Result<()>;
}

pub fn read(plugin: &str, stage: &Section<'_>) -> Option<Box<dyn RecordSource>> {
    match plugin {
        "File" => Some(Box::new(files::Files::read(stage)?)),
        "Database" => Some(Box::new(database::Database::read(stage)?)),
        other => unreachable!("a pipeline with the source `{other}` is refused when it is parsed"),
    }
}

/// Takes the records of a format that names its fields.
struct NamedFieldsSender<'a, 'b> {
    sender: &'a mut Sender<'b>,
    /// Picks the fields, and gives them their types.
    schema: Option<&'a Record>,
    /// A field's name, and the file's path that it takes.
    path: Option<(&'a str, &'a str)>,
}

impl NamedFieldsSender<'_, '_> {
    fn send(&mut self, number: usize, value: Value<'_>, arena: &Arena) -> anyhow::Result<()> {
        let Value::Struct(&(mut record)) = value else {
            return Err(self
                .sender
                .fault(number, format_args!("it is of the type {}, and no record", value.type_name())));
        };
        if let Some((name, path)) = self.path {
            let others = record
                .fields()
                .filter(|(field, _)| field.name != name)
                .map(|(field, value)| (&*field.name, value));
            let (names, values): (Vec<_>, Vec<_>) = others.chain([(name, Value::String(path))]).unzip();
            record = Struct { schema: arena.keep(record_of(names)), values: arena.alloc_slice_copy(&values) };
        }
        self.sender.send(number, self.schema.map_or(Ok(record), |schema| schema.conform(record, arena)))
    }
}
