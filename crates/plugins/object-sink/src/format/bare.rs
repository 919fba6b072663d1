//! Formats whose objects hold one part of each record, with nothing around it: its value, its key or its headers.

use std::sync::{Arc, LazyLock};

use bumpalo::collections::{CollectIn, Vec as BumpVec};
use culvert_error::Error;
use culvert_json::{self as json, Style};
use culvert_parquet::{BareLayout, BareSettings, BareWriter};
use culvert_record::{Arena, Datum, Definition, Header, Packing, Record, Schema, Struct, Type, Value, java};
use culvert_simple_header as simple_header;
use memchr::memmem;

use super::lines::NO_PUNCTUATION;
use super::tabular::TabularLayout;
use super::{Field, Format, Layout, Rows};

/// How the part is written.
#[derive(Clone)]
pub(crate) enum BareSyntax {
    /// JSON, and a line break.
    Json {
        numeric_decimals: bool,
    },
    /// The converter's bytes, and the separator.
    Bytes {
        separator: Arc<[u8]>,
    },
    Table(BareSettings),
}

#[derive(Clone)]
pub(crate) struct BareFormat {
    pub syntax: BareSyntax,
    /// The value, the key or the headers.
    pub field: Field,
    /// The key that has chosen the syntax.
    pub setting: &'static str,
}

pub(crate) struct BareRows {
    format: BareFormat,
    arena: Arena,
    table: Option<BareWriter>,
    /// The last row's layout.
    layout: Arc<dyn Layout>,
    /// The same, if it is a table's.
    table_layout: Option<Arc<BareLayout>>,
    /// The struct around the last key or headers.
    wrapper: Option<Schema>,
}

impl Format for BareFormat {
    fn rows(&self) -> Box<dyn Rows> {
        Box::new(BareRows::new(self.clone()))
    }

    fn reads_headers(&self) -> bool {
        self.field == Field::Headers
    }

    fn value_packing(&self) -> Option<Packing> {
        match self.syntax {
            BareSyntax::Json { .. } => Some(Packing::Json),
            BareSyntax::Bytes { .. } => None,
            BareSyntax::Table(_) => Some(Packing::Avro),
        }
    }

    fn encoder_bytes(&self) -> usize {
        match &self.syntax {
            BareSyntax::Table(settings) => settings.encoder_bytes(),
            BareSyntax::Json { .. } | BareSyntax::Bytes { .. } => 0,
        }
    }
}

impl BareFormat {
    /// Whether the part is the one field of a struct.
    pub fn is_wrapped(&self) -> bool {
        match (&self.syntax, self.field) {
            (BareSyntax::Table(settings), Field::Key | Field::Headers) => settings.is_parquet(),
            (BareSyntax::Json { .. }, Field::Headers) => true,
            _ => false,
        }
    }
}

impl BareRows {
    pub fn new(format: BareFormat) -> Self {
        let table = match &format.syntax {
            BareSyntax::Table(settings) => Some(BareWriter::new(*settings)),
            BareSyntax::Json { .. } | BareSyntax::Bytes { .. } => None,
        };
        let layout = Arc::new(NO_PUNCTUATION);
        Self { format, arena: Arena::default(), table, layout, table_layout: None, wrapper: None }
    }

    pub fn syntax(&self) -> &BareSyntax {
        &self.format.syntax
    }

    /// The layout of the last row, if that is a table's.
    pub fn table_layout(&self) -> Option<&BareLayout> {
        self.table_layout.as_deref()
    }
}

impl Rows for BareRows {
    fn write(&mut self, record: &Record<'_>, out: &mut Vec<u8>) -> Result<&Arc<dyn Layout>, Error> {
        self.arena.reset();
        let (BareFormat { syntax, field, setting }, arena) = (&self.format, &self.arena);
        let (name, mut datum) = match field {
            Field::Key if record.key.value == Value::Null => return Err(lacks("no key", "keys")),
            Field::Headers if record.headers.is_empty() => return Err(lacks("no headers", "headers")),
            Field::Key => ("the key", record.key),
            Field::Headers => ("the headers", headers(record.headers, arena)?),
            _ => ("the value", record.value),
        };
        if self.format.is_wrapped() {
            datum = wrapped(datum, *field, &mut self.wrapper, arena);
        }
        match (syntax, &mut self.table) {
            (BareSyntax::Json { numeric_decimals }, _) => {
                let style = Style { numeric_decimals: *numeric_decimals, replaces_nulls: false };
                json::write_styled(out, without_schema(datum, arena), style)
                    .map_err(|error| error.at(name))?;
                out.push(b'\n');
            }
            (BareSyntax::Bytes { separator }, _) => {
                let Value::Bytes(bytes) = datum.value else { return Err(not_bytes(name, datum, setting)) };
                out.extend_from_slice(bytes);
                out.extend_from_slice(separator);
            }
            (BareSyntax::Table(settings), table) => {
                let table = table.as_mut().expect("a table has a writer");
                let layout = table.write(datum, out).map_err(|error| error.at(name))?;
                if !self.table_layout.as_ref().is_some_and(|last| Arc::ptr_eq(last, layout)) {
                    let layout = layout.clone();
                    self.table_layout = Some(layout.clone());
                    self.layout = Arc::new(TabularLayout {
                        fingerprint: layout.fingerprint(),
                        encoder_bytes: settings.encoder_bytes(),
                        start_file: move || layout.encoder(),
                    });
                }
            }
        }
        Ok(&self.layout)
    }

    fn is_ambiguous(&self, row: &[u8]) -> bool {
        match &self.format.syntax {
            BareSyntax::Bytes { separator } => {
                separator.is_empty() || memmem::find(row, separator) != Some(row.len() - separator.len())
            }
            BareSyntax::Json { .. } | BareSyntax::Table(_) => false,
        }
    }
}

#[cold]
fn lacks(what: &str, siblings: &str) -> Error {
    Error::record(format!("it has {what}, and the file of {siblings} needs a row for each record"))
}

#[cold]
fn not_bytes(name: &str, datum: Datum<'_>, setting: &str) -> Error {
    Error::wrong_type(format!(
        "{name} is of type {}, and `{setting}` takes bytes; use ByteArrayConverter as its \
         `value.converter` or `key.converter`, or another format",
        datum.value.type_name()
    ))
}

fn struct_of(fields: impl IntoIterator<Item = (&'static str, Schema)>) -> Definition {
    let field = |(name, schema): (&str, Schema)| culvert_record::Field { name: name.to_owned(), schema };
    Definition::new(Type::Struct(fields.into_iter().map(field).collect()))
}

/// An array with a struct for each header, which holds its name and the text of its converted value.
fn headers<'a>(headers: &[Header<'a>], arena: &'a Arena) -> Result<Datum<'a>, Error> {
    static ENTRY: LazyLock<Schema> = LazyLock::new(|| {
        struct_of(["key", "value"].map(|name| (name, Definition::new(Type::String).into()))).into()
    });
    static ARRAY: LazyLock<Schema> = LazyLock::new(|| Definition::new(Type::Array(ENTRY.clone())).into());
    let (mut entries, mut text) = (BumpVec::new_in(arena), Vec::new());
    for Header { name, datum, .. } in headers {
        if datum.value == Value::Null {
            return Err(Error::record(format!(
                "header `{name}` is null, and a file of headers holds only text; drop it with the DropHeaders transform"
            )));
        }
        text.clear();
        simple_header::write(&mut text, datum.value);
        let values = [Value::String(name), Value::String(arena.alloc_str(&String::from_utf8_lossy(&text)))];
        entries.push(Value::Struct(arena.alloc(Struct { schema: &ENTRY, values: arena.alloc(values) })));
    }
    Ok(Datum::new(&ARRAY, Value::Array(entries.into_bump_slice())))
}

/// Makes `datum` the one field of a struct. `last` keeps that struct's schema for the next record.
fn wrapped<'a>(datum: Datum<'a>, field: Field, last: &'a mut Option<Schema>, arena: &'a Arena) -> Datum<'a> {
    let Some(inner) = datum.schema else { return datum };
    last.take_if(|wrapper| wrapper.fields()[0].schema != *inner);
    let schema = last.get_or_insert_with(|| {
        let (name, member) =
            if field == Field::Key { ("RecordKey", "key") } else { ("RecordHeaders", "headers") };
        Definition { name: Some(name.to_owned()), ..struct_of([(member, inner.clone())]) }.into()
    });
    Datum::new(schema, Value::Struct(arena.alloc(Struct { schema, values: arena.alloc([datum.value]) })))
}

/// As in Java, JSON follows a value's schema only if it is a struct.
#[inline]
fn without_schema<'a>(datum: Datum<'a>, arena: &'a Arena) -> Datum<'a> {
    match (datum.schema, datum.value) {
        (None, _) | (_, Value::Struct(_)) => datum,
        _ if datum.as_packed_json().is_some() => datum,
        (Some(_), value) => Datum::schemaless(as_java_object(value, arena)),
    }
}

/// A date becomes its milliseconds, and a map's keys become text.
fn as_java_object<'a>(value: Value<'a>, arena: &'a Arena) -> Value<'a> {
    match value {
        Value::Date(days) => Value::Int64(i64::from(days) * java::MILLIS_PER_DAY),
        Value::Array(items) => {
            let items = items.iter().map(|&item| as_java_object(item, arena));
            Value::Array(items.collect_in::<BumpVec<'_, _>>(arena).into_bump_slice())
        }
        Value::Map(entries) => {
            let entry = |&(key, value): &(Value<'a>, Value<'a>)| {
                (Value::String(arena.alloc_str(&java::text(key).to_string())), as_java_object(value, arena))
            };
            Value::Map(entries.iter().map(entry).collect_in::<BumpVec<'_, _>>(arena).into_bump_slice())
        }
        other => other,
    }
}
