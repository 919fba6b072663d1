//! What the sampled messages hold in each place.

use culvert_record::{Arena, Decimal, Value, is_same_number, java};
use indexmap::IndexMap;

/// A double holds every integer up to this one.
const MAX_EXACT_INTEGER: u64 = 1 << f64::MANTISSA_DIGITS;

/// The values of one place, such as a member of the message or the elements of an array. Nulls are not counted.
#[derive(Default)]
pub struct Observed {
    pub booleans: u64,
    pub strings: u64,
    pub numbers: Numbers,
    pub arrays: u64,
    /// `None` until an array has an element.
    pub elements: Option<Box<Observed>>,
    pub objects: u64,
    /// In the order in which they were first met.
    pub members: IndexMap<String, Observed>,
}

#[derive(Default)]
pub struct Numbers {
    /// Those that an int64 reads.
    pub integers: u64,
    pub others: u64,
    /// Whether a float64 would change any.
    pub exceeds_double: bool,
    /// The most digits before the point.
    pub whole_digits: i64,
    /// The most digits after the point.
    pub scale: i64,
}

/// JSON's types, apart from null.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum JsonType {
    Boolean,
    Number,
    String,
    Array,
    Object,
}

impl JsonType {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Boolean => "boolean",
            Self::Number => "number",
            Self::String => "string",
            Self::Array => "array",
            Self::Object => "object",
        }
    }
}

impl Observed {
    /// Takes the value of a [`Document`](culvert_json::Document).
    pub fn add(&mut self, value: Value<'_>, arena: &Arena) {
        match value {
            Value::Null => {}
            Value::Boolean(_) => self.booleans += 1,
            Value::Int64(integer) => self.numbers.add_integer(integer),
            Value::Decimal(decimal) => self.numbers.add_other(*decimal),
            Value::Float64(double) => {
                let decimal = Decimal::parse(&format!("{double:e}"), arena);
                self.numbers.add_other(decimal.expect("a document's doubles are finite"));
            }
            Value::Array(elements) => {
                self.arrays += 1;
                for &element in elements {
                    self.elements.get_or_insert_default().add(element, arena);
                }
            }
            Value::Map(members) => {
                self.objects += 1;
                for &(name, member) in members {
                    self.members.entry(java::text(name).to_string()).or_default().add(member, arena);
                }
            }
            _ => self.strings += 1,
        }
    }

    /// Counts the values of another place as this one's too.
    pub fn merge(&mut self, other: &Self) {
        self.booleans += other.booleans;
        self.strings += other.strings;
        self.numbers.merge(&other.numbers);
        self.arrays += other.arrays;
        if let Some(elements) = &other.elements {
            self.elements.get_or_insert_default().merge(elements);
        }
        self.objects += other.objects;
        for (name, member) in &other.members {
            self.members.entry(name.clone()).or_default().merge(member);
        }
    }

    /// The types that were met, each with its count, the most common first.
    pub fn types(&self) -> Vec<(JsonType, u64)> {
        let mut types = vec![
            (JsonType::Object, self.objects),
            (JsonType::Array, self.arrays),
            (JsonType::String, self.strings),
            (JsonType::Number, self.numbers.integers + self.numbers.others),
            (JsonType::Boolean, self.booleans),
        ];
        types.retain(|&(_, count)| count > 0);
        types.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        types
    }

    /// Whether this place, or one within it, has values of several types.
    pub fn has_mixed_types(&self) -> bool {
        self.types().len() > 1
            || self.elements.as_deref().is_some_and(Self::has_mixed_types)
            || self.members.values().any(Self::has_mixed_types)
    }
}

impl Numbers {
    fn add_integer(&mut self, integer: i64) {
        let magnitude = integer.unsigned_abs();
        self.merge(&Self {
            integers: 1,
            exceeds_double: magnitude > MAX_EXACT_INTEGER,
            whole_digits: magnitude.checked_ilog10().map_or(0, |exponent| exponent + 1).into(),
            ..Self::default()
        });
    }

    fn add_other(&mut self, decimal: Decimal<'_>) {
        let text = decimal.to_string();
        let digits = decimal.to_bigint().magnitude().to_string().len() as i64;
        let fits_double = text.parse().is_ok_and(|double: f64| is_same_number(double, &text));
        self.merge(&Self {
            integers: 0,
            others: 1,
            // A whole number beyond 64 bits is most likely an id, and the next one will not be as round.
            exceeds_double: !fits_double || (decimal.scale == 0 && decimal.to_i64().is_none()),
            whole_digits: digits - i64::from(decimal.scale),
            scale: decimal.scale.into(),
        });
    }

    fn merge(&mut self, other: &Self) {
        self.integers += other.integers;
        self.others += other.others;
        self.exceeds_double |= other.exceeds_double;
        self.whole_digits = self.whole_digits.max(other.whole_digits);
        self.scale = self.scale.max(other.scale);
    }
}
