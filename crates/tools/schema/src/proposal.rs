//! From what was observed to the types that hold it.

use std::collections::HashSet;

use anyhow::ensure;
use culvert_avro::is_name;
use culvert_job::progress::counted;
use culvert_json::Document;
use culvert_record::Arena;

use crate::Sample;
use crate::doubts::Doubts;
use crate::notation::Proposed;
use crate::observed::{JsonType, Numbers, Observed};

/// The most digits that DuckDB reads as a decimal, and the most that pyarrow reads at all.
const PRECISIONS: [i64; 2] = [38, 76];
/// With more names than this, most of them in few objects, the names are taken for data, such as ids.
const MANY_NAMES: usize = 100;

/// A schema that holds a sample's values.
pub struct Proposal {
    /// The text of the schema file.
    pub file: String,
    /// What a person should look at, a line for each kind of doubt.
    pub doubts: Vec<String>,
}

impl Proposal {
    /// Reads the sample. It passes over whatever is not JSON, which the [`Trial`](crate::Trial) then reports.
    pub fn of(sample: &Sample) -> anyhow::Result<Self> {
        let (mut messages, mut arena, mut records) = (Observed::default(), Arena::default(), 0);
        sample.read(|_, message| {
            records += 1;
            arena.reset();
            let text = message.value().and_then(|bytes| simdutf8::basic::from_utf8(bytes).ok());
            if let Some(document) = text.and_then(|text| Document::parse(text, &arena).ok()) {
                messages.add(document.value, &arena);
            }
            Ok(())
        })?;
        ensure!(records > 0, "the sink's topics have no records to sample");
        ensure!(
            !messages.types().is_empty(),
            "there is no JSON in the sample of {}",
            counted(records, "record")
        );
        Ok(Self::for_messages(&messages))
    }

    pub(crate) fn for_messages(messages: &Observed) -> Self {
        let mut doubts = Doubts::default();
        if messages.members.len() == 2
            && ["schema", "payload"].iter().all(|&name| messages.members.contains_key(name))
        {
            doubts
                .add("", "has its own schema, so it needs no file; set value.converter.schemas.enable=true");
        }
        let file = propose(messages, "", &mut doubts).to_string();
        Self { file, doubts: doubts.lines() }
    }
}

fn propose(observed: &Observed, path: &str, doubts: &mut Doubts) -> Proposed {
    let types = observed.types();
    let Some(&(commonest, _)) = types.first() else {
        doubts.add(path, "always null; proposed as a string");
        return Proposed::String;
    };
    if types.len() > 1 {
        let counts = Vec::from_iter(types.iter().map(|&(ty, count)| counted(count, ty.noun())));
        doubts.add(
            path,
            format!("mixed types ({}); proposed for the first, so the others fail", counts.join(", ")),
        );
    }
    match commonest {
        JsonType::Boolean => Proposed::Boolean,
        JsonType::String => Proposed::String,
        JsonType::Number => number(&observed.numbers, path, doubts),
        JsonType::Array => array(observed, path, doubts),
        JsonType::Object => object(observed, path, doubts),
    }
}

fn number(numbers: &Numbers, path: &str, doubts: &mut Doubts) -> Proposed {
    let Numbers { integers, others, exceeds_double, whole_digits, scale } = *numbers;
    if others == 0 {
        return Proposed::Int64;
    }
    if !exceeds_double {
        if integers > 0 {
            doubts.add(
                path,
                "both integers and fractions; proposed as a double, which rounds beyond 15 digits",
            );
        }
        return Proposed::Float64;
    }
    let digits = whole_digits + scale;
    let precision = PRECISIONS.into_iter().find(|&precision| digits <= precision);
    let Some(precision) = precision else {
        doubts.add(
            path,
            "more digits than Parquet's readers take; proposed as a double, which ROUNDS some of them",
        );
        return Proposed::Float64;
    };
    let cause = if scale == 0 { "integers beyond 64 bits" } else { "more digits than a double keeps" };
    doubts
        .add(path, format!("{cause}; proposed as DECIMAL({precision}, {scale}), so a longer fraction fails"));
    Proposed::Decimal { precision, scale }
}

fn array(observed: &Observed, path: &str, doubts: &mut Doubts) -> Proposed {
    let Some(elements) = &observed.elements else {
        doubts.add(path, "always an empty array; proposed as an array of strings");
        return Proposed::Array(Proposed::String.into());
    };
    Proposed::Array(propose(elements, &format!("{path}[]"), doubts).into())
}

fn object(observed: &Observed, path: &str, doubts: &mut Doubts) -> Proposed {
    if observed.members.is_empty() {
        doubts.add(path, "always an empty object; proposed as a map of strings");
        return Proposed::Map(Proposed::String.into());
    }
    // The message's own members are the columns, whatever they are called.
    if let Some(values) = map_values(observed).filter(|_| !path.is_empty()) {
        doubts.add(path, "its members' names look like data; proposed as a map");
        return Proposed::Map(propose(&values, &format!("{path}.*"), doubts).into());
    }
    let (mut fields, mut folded_names) = (Vec::new(), HashSet::new());
    for (name, member) in &observed.members {
        let path = if path.is_empty() { name.clone() } else { format!("{path}.{name}") };
        if !is_name(name) {
            doubts.add(
                &path,
                "not a name that Parquet and Avro files take; rename it with a transform, or set \
                 scrub.invalid.names=true on Aiven's sink",
            );
        }
        if !folded_names.insert(name.to_lowercase()) {
            doubts.add(&path, "differs from another name only in case, which most query engines ignore");
        }
        fields.push((name.clone(), propose(member, &path, doubts)));
    }
    Proposed::Struct(fields)
}

/// The values of all members together, if their names make poor fields and one type holds them all.
fn map_values(observed: &Observed) -> Option<Observed> {
    let Observed { members, objects, .. } = observed;
    let is_rare =
        |member: &&Observed| member.types().iter().map(|(_, count)| count).sum::<u64>() * 10 < *objects;
    let has_many_rare_names =
        members.len() > MANY_NAMES && members.values().filter(is_rare).count() > members.len() / 2;
    if !has_many_rare_names && members.keys().all(|name| is_name(name)) {
        return None;
    }
    let mut values = Observed::default();
    members.values().for_each(|member| values.merge(member));
    (!values.has_mixed_types()).then_some(values)
}
