//! Foresees what would fail on a connector's first record, by sending made-up records through the real code.
//!
//! A config fixes only the kind of a record's key and value. So a failure counts only if it comes from that kind, and not
//! from the contents or the fields that were made up.

use culvert_config::Severity;
use culvert_error::{Error, Mismatch};
use culvert_plugin::{SinkConnector, SourceConnector, ValueKind, Verdict};
use culvert_record::{Arena, Datum, Definition, Field, Record, Schema, Struct, Type, Value};

use super::PipelinePlan;
use crate::source::check_topic_name;

/// The name of a made-up struct's field, and any made-up text.
const FILLER: &str = "sample";

/// What becomes of a made-up record.
enum Outcome {
    /// A real one of its kind may well pass.
    MayPass,
    /// It fails for a reason that a real one need not share.
    Fails,
    /// Every record of its kind fails, with this error.
    Mismatches(Error),
}

impl PipelinePlan {
    /// What would fail, or have no effect, once `sink` gets a record of `topic`.
    pub fn foresee_sink(&self, topic: &str, sink: &dyn SinkConnector) -> Vec<(Severity, String)> {
        let [key, Some(value)] = self.converters.kinds() else { return Vec::new() };
        let arena = Arena::default();
        let values = samples(&value.0, &arena);
        let mut keys = vec![Datum::NULL];
        keys.extend(samples(key.as_ref().map_or(&ValueKind::Typed, |(kind, _)| kind), &arena));

        let mut warnings = Vec::new();
        let mut attempt = |key, value| {
            let record =
                Record { topic, partition: 0, offset: 0, timestamp: Some(0), key, value, headers: &[] };
            self.try_record(record, &arena, |record| sink.try_record(record, &mut warnings))
        };
        // The likeliest value is tried without a key, and then with the likeliest key.
        let mismatch = match (attempt(keys[0], values[0]), attempt(keys[1], values[0])) {
            (Outcome::Mismatches(error), _) => Some((error, describe(&value))),
            (_, Outcome::Mismatches(error)) => {
                key.map(|key| (error, format!("{}, and {}", describe(&key), describe(&value))))
            }
            _ => None,
        };
        let mut findings = Vec::new();
        if let Some((error, kinds)) = mismatch {
            let mut may_pass =
                |value| keys.iter().any(|&key| matches!(attempt(key, value), Outcome::MayPass));
            let (severity, which) = if may_pass(values[0]) {
                (Severity::Warning, "a record with a key is likely to fail")
            } else if values[1..].iter().any(|&value| may_pass(value)) {
                (Severity::Warning, "every record would fail whose value is an object or a struct")
            } else {
                (Severity::Error, "every record would fail")
            };
            findings.push((severity, format!("{which}: {error}. {kinds}")));
        }
        warnings.dedup();
        findings.extend(warnings.into_iter().map(|text| (Severity::Warning, text)));
        findings
    }

    /// What would fail once `source` sends a record.
    pub fn foresee_source(&self, source: &dyn SourceConnector) -> Vec<(Severity, String)> {
        let arena = Arena::default();
        let topic = source.sample_topic();
        let record = Record::unsent(&topic, samples(&source.value_kind(), &arena)[0]);
        let [mut key, mut value, _] = self.converters.each();
        let write = |record: &Record<'_>| {
            check_topic_name(record.topic)?;
            value.try_write(record.topic, record.value)?;
            key.try_write(record.topic, record.key)
        };
        match self.try_record(record, &arena, write) {
            Outcome::Mismatches(error) => {
                vec![(Severity::Error, format!("every record would fail: {error}"))]
            }
            Outcome::MayPass | Outcome::Fails => Vec::new(),
        }
    }

    /// Sends `record` through the transforms, and then to `deliver`.
    fn try_record<'a>(
        &self,
        mut record: Record<'a>,
        arena: &'a Arena,
        deliver: impl FnOnce(&Record<'_>) -> Result<(), Error>,
    ) -> Outcome {
        let has_made_up_fields = [record.key, record.value]
            .iter()
            .any(|datum| matches!(datum.value, Value::Struct(_) | Value::Map(_)));
        let result = match self.chain.build().try_apply(&mut record, arena) {
            // A null value is what a transform makes of a member that the made-up one lacks.
            Ok(Verdict::Keep) if record.value.value != Value::Null => deliver(&record),
            other => other.map(drop),
        };
        let Err(error) = result else { return Outcome::MayPass };
        match (&error, error.mismatch()) {
            (_, Some(Mismatch::Schema)) if has_made_up_fields => Outcome::MayPass,
            (_, Some(_)) | (Error::Config(_), _) => Outcome::Mismatches(error),
            _ => Outcome::Fails,
        }
    }
}

/// A value of each type that fares differently, the likeliest first.
fn samples<'a>(kind: &ValueKind, arena: &'a Arena) -> Vec<Datum<'a>> {
    let text = Value::String(FILLER);
    match kind {
        ValueKind::Scalar(ty) => vec![scalar(ty.clone(), arena)],
        ValueKind::PlainJson => {
            vec![Datum::schemaless(Value::Map(arena.alloc([(text, text)]))), Datum::schemaless(text)]
        }
        ValueKind::Typed => {
            let field = Field { name: FILLER.to_owned(), schema: optional(Type::String) };
            let schema = arena.keep(Definition::new(Type::Struct(vec![field])).into());
            let fields = arena.alloc(Struct { schema, values: arena.alloc([text]) });
            vec![
                Datum::new(schema, Value::Struct(fields)),
                scalar(Type::String, arena),
                scalar(Type::Bytes, arena),
            ]
        }
    }
}

fn scalar(ty: Type, arena: &Arena) -> Datum<'_> {
    let value = match ty {
        Type::Boolean => Value::Boolean(false),
        Type::Int8 => Value::Int8(0),
        Type::Int16 => Value::Int16(0),
        Type::Int32 => Value::Int32(0),
        Type::Int64 => Value::Int64(0),
        Type::Float32 => Value::Float32(0.0),
        Type::Float64 => Value::Float64(0.0),
        Type::String => Value::String(FILLER),
        // These bytes are also JSON, which a sink may copy as it is.
        Type::Bytes => Value::Bytes(b"{}"),
        Type::Array(_) | Type::Map { .. } | Type::Struct(_) => Value::Null,
    };
    Datum::new(arena.keep(optional(ty)), value)
}

fn optional(ty: Type) -> Schema {
    Definition::new(ty).optional().into()
}

fn describe((kind, converter): &(ValueKind, &str)) -> String {
    match kind {
        ValueKind::Scalar(ty) => format!("{converter} gives the type {}", format!("{ty:?}").to_lowercase()),
        ValueKind::Typed => format!("{converter} gives the type of the record's schema"),
        ValueKind::PlainJson => format!("{converter} gives no schema, since its `schemas.enable` is false"),
    }
}
