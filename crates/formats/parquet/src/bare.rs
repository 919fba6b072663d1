//! Files that hold one value for each record, under that value's own schema, as Confluent's sinks write them.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use culvert_avro::{AvroSchema, BlockCodec, Decoder, Encoder as ValueEncoder, Kind, Options};
use culvert_error::Error;
use culvert_record::{Arena, Datum, Definition, Schema, Type, Value};
use xxhash_rust::xxh3::xxh3_64;

use crate::file::File;
use crate::settings::Format;
use crate::{Encoder, ParquetSettings, parquet, row};

const KEPT_LAYOUTS: usize = 256;

/// The format of such files.
#[derive(Clone, Copy, Debug)]
pub struct BareSettings {
    mapping: Options,
    format: Format,
    /// The key that chooses the format, as the caller's config spells it.
    format_setting: &'static str,
}

impl BareSettings {
    /// Avro container files. An error may point to `format_setting`.
    pub fn avro(mapping: Options, codec: BlockCodec, format_setting: &'static str) -> Self {
        Self { mapping, format: Format::Avro(codec), format_setting }
    }

    /// Parquet files. A schema with optional elements in any array gets lists of three levels, whatever `settings` say.
    pub fn parquet(mapping: Options, settings: ParquetSettings, format_setting: &'static str) -> Self {
        let mapping = Options { is_for_parquet: true, ..mapping };
        Self { mapping, format: Format::parquet(settings), format_setting }
    }

    /// Whether the files are Parquet, and not Avro.
    pub fn is_parquet(&self) -> bool {
        matches!(self.format, Format::Parquet(_))
    }

    /// How Connect's types become Avro's.
    pub fn mapping(&self) -> Options {
        self.mapping
    }

    /// About the most memory that one [`Encoder`] holds, apart from its largest row.
    pub fn encoder_bytes(&self) -> usize {
        self.format.encoder_bytes()
    }
}

/// Turns values into rows. A row and its layout depend on nothing but the value and its schema.
pub struct BareWriter {
    settings: BareSettings,
    /// The latest layouts, the one last used first.
    known: VecDeque<Arc<BareLayout>>,
    /// For a packed value that has to be taken apart.
    arena: Arena,
}

/// What the rows of one Connect schema share.
pub struct BareLayout {
    schema: Option<Schema>,
    avro: AvroSchema,
    mapping: Options,
    encoder: ValueEncoder,
    decoder: OnceLock<Result<Decoder, Error>>,
    /// Reads [packed](Datum::packed_avro) values, unless they have the file's bytes already. They hold an enum as its text,
    /// and Debezium's types as Connect does.
    unpacker: Option<Decoder>,
    file: File,
    fingerprint: u64,
}

impl BareWriter {
    /// A writer that has seen no value yet.
    pub fn new(settings: BareSettings) -> Self {
        Self { settings, known: VecDeque::new(), arena: Arena::default() }
    }

    /// Appends the row of `datum`, or fails with [`Error::Record`] and leaves `out` as it was.
    #[inline]
    pub fn write(&mut self, datum: Datum<'_>, out: &mut Vec<u8>) -> Result<&Arc<BareLayout>, Error> {
        if self.known.front().is_none_or(|layout| layout.schema.as_ref() != datum.schema) {
            self.bring_to_front(datum.schema)?;
        }
        let layout = &self.known[0];
        row::append(out, |out| {
            let start = out.len();
            match (datum.as_packed_avro(), &layout.unpacker) {
                (None, _) => layout.encoder.encode(datum.value, out)?,
                (Some(packed), None) => out.extend_from_slice(packed),
                (Some(packed), Some(unpacker)) => {
                    self.arena.reset();
                    layout.encoder.encode(unpacker.decode(packed, &self.arena)?.value, out)?;
                }
            }
            layout.file.check(&out[start..])
        })?;
        Ok(layout)
    }

    #[inline(never)]
    fn bring_to_front(&mut self, schema: Option<&Schema>) -> Result<(), Error> {
        let position = self.known.iter().position(|layout| layout.schema.as_ref() == schema);
        let layout = match position.and_then(|position| self.known.remove(position)) {
            Some(known) => known,
            None => Arc::new(BareLayout::new(schema, &self.settings)?),
        };
        self.known.push_front(layout);
        self.known.truncate(KEPT_LAYOUTS);
        Ok(())
    }
}

impl BareLayout {
    fn new(schema: Option<&Schema>, settings: &BareSettings) -> Result<Self, Error> {
        let BareSettings { mapping, format, format_setting } = *settings;
        let written =
            if settings.is_parquet() { Some(columns(schema, format_setting)?) } else { schema.cloned() };
        let avro = AvroSchema::from_connect(written.as_ref(), mapping)?;
        let encoder = ValueEncoder::new(written.as_ref(), &avro, avro.root(), mapping)?;
        let text = avro.to_string();
        let fingerprint = xxh3_64(text.as_bytes());
        let as_packed = Options { enhanced: false, native_debezium_types: None, ..mapping };
        let unpacker = if AvroSchema::from_connect(written.as_ref(), as_packed)?.to_string() != text {
            let packed = AvroSchema::from_connect(written.as_ref(), Options::default())?;
            Some(Decoder::new(packed, None, None, Options::default())?)
        } else {
            None
        };
        let file = match format {
            Format::Avro(codec) => File::Avro { schema: text.into(), codec },
            Format::Parquet(_) if !matches!(avro[avro.root()].kind, Kind::Record(_)) => {
                return Err(no_columns("a union", format_setting));
            }
            Format::Parquet(mut options) => {
                options.old_lists &= !written.as_ref().is_some_and(has_optional_elements);
                let plan = parquet::Plan::new(&avro, None, options).map_err(|refusal| {
                    refusal.map_message(|text| format!("{text}, or set `{format_setting}` to Avro's"))
                })?;
                File::Parquet(plan.into())
            }
        };
        Ok(Self {
            schema: schema.cloned(),
            avro,
            mapping,
            encoder,
            decoder: OnceLock::new(),
            unpacker,
            file,
            fingerprint,
        })
    }

    /// A hash that is equal for layouts whose rows may share a file, whenever and wherever they were made.
    #[inline]
    pub fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    /// Starts a file. See [`BareSettings::encoder_bytes`] for what that costs.
    pub fn encoder(&self) -> Box<dyn Encoder> {
        self.file.encoder()
    }

    /// What a reader of the file would find for one of this layout's rows.
    pub fn read_back<'a>(&'a self, row: &'a [u8], arena: &'a Arena) -> Result<Value<'a>, Error> {
        let decoder = self.decoder.get_or_init(|| Decoder::new(self.avro.clone(), None, None, self.mapping));
        let avro = row::split(row).next().unwrap_or_default();
        Ok(decoder.as_ref().map_err(Error::clone)?.decode(avro, arena)?.value)
    }
}

/// The required struct whose fields are a Parquet file's columns.
fn columns(schema: Option<&Schema>, format_setting: &str) -> Result<Schema, Error> {
    match schema {
        Some(schema) if matches!(schema.ty, Type::Struct(_)) => {
            Ok(Definition { optional: false, default: None, ..Definition::clone(schema) }.into())
        }
        Some(_) => Err(no_columns("no struct", format_setting)),
        None => Err(Error::wrong_type(format!(
            "it has no schema, and Parquet files need one; use a `value.converter` that gives one, or set \
             `{format_setting}` to JSON's"
        ))),
    }
}

fn no_columns(what: &str, format_setting: &str) -> Error {
    Error::wrong_type(format!(
        "it is {what}, and a Parquet file holds a struct's fields; wrap it with the HoistField transform, or set \
         `{format_setting}` to Avro's or JSON's"
    ))
}

fn has_optional_elements(schema: &Schema) -> bool {
    match &schema.ty {
        Type::Array(items) => items.optional || has_optional_elements(items),
        Type::Map { keys, values } => has_optional_elements(keys) || has_optional_elements(values),
        Type::Struct(fields) => fields.iter().any(|field| has_optional_elements(&field.schema)),
        _ => false,
    }
}
