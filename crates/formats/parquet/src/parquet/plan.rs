//! From an Avro schema to a Parquet schema, as parquet-avro maps them, and to the steps that shred a row.

use std::ops::Range;

use ::parquet::basic::{ConvertedType, LogicalType, Repetition};
use ::parquet::errors::ParquetError;
use ::parquet::file::metadata::ColumnChunkMetaData;
use ::parquet::file::page_index::column_index::ColumnIndexMetaData;
use ::parquet::schema::types::{SchemaDescriptor, Type, TypePtr};
use culvert_avro::{AvroSchema, Id, Kind, Record};
use culvert_error::Error;

use super::Options;
use super::column::Column;
use super::shred::{Branch, Gap, Step};
use super::types::{Levels, Physical};

/// The deepest nesting, which keeps levels within a byte.
const MAX_DEPTH: usize = 200;
/// Named types can be used again, so a short schema can stand for any number of columns.
const MAX_COLUMNS: usize = 10_000;
/// The library counts its bits in an `i32`.
const MAX_FIXED_BYTES: usize = i32::MAX as usize / 8;
/// What the library keeps of each column chunk until the footer is written. Bounds take the rest.
const CHUNK_METADATA_BYTES: usize = size_of::<(ColumnChunkMetaData, ColumnIndexMetaData)>() + 256;

/// What the files of one layout share.
pub struct Plan {
    pub(super) options: Options,
    pub(super) avro_schema: String,
    pub(super) schema: SchemaDescriptor,
    /// Empty columns, for each file to copy.
    pub(super) columns: Vec<Column>,
    pub(super) root: Step,
    /// Whether some rows of the Avro schema cannot be written.
    pub(super) is_partial: bool,
}

impl Plan {
    /// The root of `avro` is a record. A field of the type `omitted`, which is a null, gets no column.
    pub fn new(avro: &AvroSchema, omitted: Option<Id>, options: Options) -> Result<Self, Error> {
        let Kind::Record(record) = &avro[avro.root()].kind else { unreachable!("a file holds records") };
        let mut planner = Planner {
            avro,
            omitted,
            old_lists: options.old_lists,
            columns: Vec::new(),
            is_partial: false,
            siblings: Vec::new(),
            path: Vec::new(),
            enclosing: Vec::new(),
        };
        let root =
            planner.record(avro.root(), record, Place::new("", Repetition::REQUIRED, Levels::default()))?;
        let fields = planner.siblings[0].get_fields().to_vec();
        let message = Type::group_type_builder(&record.name.full).with_fields(fields).build();
        Ok(Self {
            options,
            avro_schema: avro.to_string(),
            schema: SchemaDescriptor::new(message.map_err(invalid)?.into()),
            columns: planner.columns,
            root,
            is_partial: planner.is_partial,
        })
    }

    /// Fails if the row has something that the Parquet schema cannot hold.
    #[inline]
    pub fn check(&self, row: &[u8]) -> Result<(), Error> {
        if self.is_partial { self.root.check(row) } else { Ok(()) }
    }

    /// About how much memory the footer takes for so many rows, beyond that of the first row group.
    pub fn footer_bytes(&self, rows: usize, row_bytes: usize) -> usize {
        // A number or a length takes some four bytes more in its column than in its row.
        let column_bytes = row_bytes + 4 * rows * self.columns.len();
        column_bytes / self.options.row_group_bytes * self.columns.len() * CHUNK_METADATA_BYTES
    }

    /// Makes the root's optional field of that name null in every row, in which it then takes no bytes.
    pub fn fill_with_nulls(&mut self, name: &str) {
        let Step::Sequence(steps) = &mut self.root else { unreachable!("a file holds records") };
        let fields = self.schema.root_schema().get_fields();
        for (step, _) in steps.iter_mut().zip(fields).filter(|(_, field)| field.name() == name) {
            let Step::Union(branches) = step else { unreachable!("an optional field is a union") };
            let null = branches.drain(..).find(|branch| matches!(branch.step, Step::Null(_)));
            *step = null.expect("an optional field has a branch for null").step;
        }
    }
}

/// Where a type goes in the Parquet schema.
#[derive(Clone, Copy)]
struct Place<'a> {
    name: &'a str,
    repetition: Repetition,
    parent: Levels,
}

impl<'a> Place<'a> {
    fn new(name: &'a str, repetition: Repetition, parent: Levels) -> Self {
        Self { name, repetition, parent }
    }

    fn levels(self) -> Levels {
        self.parent.below(self.repetition)
    }

    fn child(self, name: &str, repetition: Repetition) -> Place<'_> {
        Place::new(name, repetition, self.levels())
    }

    fn or_optional(self) -> Self {
        match self.repetition {
            Repetition::REQUIRED => Self { repetition: Repetition::OPTIONAL, ..self },
            _ => self,
        }
    }

    /// What `columns` get when there is nothing in this place.
    fn gap(self, columns: Range<usize>) -> Gap {
        Gap { columns, definition: self.parent.definition }
    }
}

/// What a group stands for.
enum Annotation {
    None,
    Logical(LogicalType),
    /// Only older readers look for this.
    MapEntry,
}

struct Planner<'a> {
    avro: &'a AvroSchema,
    omitted: Option<Id>,
    old_lists: bool,
    columns: Vec<Column>,
    is_partial: bool,
    /// The children so far of the innermost open group.
    siblings: Vec<TypePtr>,
    /// The names of the open groups. The first is the root's.
    path: Vec<String>,
    enclosing: Vec<Id>,
}

type Planned = Result<Step, Error>;

impl Planner<'_> {
    fn step(&mut self, id: Id, place: Place<'_>) -> Planned {
        if self.path.len() > MAX_DEPTH || self.columns.len() >= MAX_COLUMNS {
            let limits = format!("a schema of over {MAX_COLUMNS} columns or {MAX_DEPTH} levels");
            return Err(self.refusal(place, &limits));
        }
        let node = &self.avro[id];
        let (physical, annotation) = match &node.kind {
            Kind::Record(record) => return self.record(id, record, place),
            Kind::Union(branches) => return self.union(branches, place),
            Kind::Array(items) => return self.list(*items, place),
            Kind::Map(values) => return self.map(*values, place),
            Kind::Null => {
                let column = self.leaf(place.or_optional(), Physical::Int32, Some(LogicalType::Unknown))?;
                return Ok(Step::Null(place.gap(column..column + 1)));
            }
            Kind::Enum(enumeration) => {
                let column = self.leaf(place, Physical::Bytes, Some(LogicalType::Enum))?;
                return Ok(Step::Symbol(column, enumeration.symbols.clone()));
            }
            Kind::Fixed(fixed) if !(1..=MAX_FIXED_BYTES).contains(&fixed.size) => {
                return Err(self.refusal(place, &format!("a fixed type of {} bytes", fixed.size)));
            }
            Kind::Fixed(fixed) => (Physical::Fixed(fixed.size), None),
            Kind::Boolean => (Physical::Boolean, None),
            Kind::Int => (Physical::Int32, None),
            Kind::Long => (Physical::Int64, None),
            Kind::Float => (Physical::Float, None),
            Kind::Double => (Physical::Double, None),
            Kind::Bytes => (Physical::Bytes, None),
            Kind::String => (Physical::Bytes, Some(LogicalType::String)),
        };
        let declared = match node.logical() {
            Some(logical) => physical.annotation(logical),
            None => node.property("logicalType").and_then(|name| physical.annotation_beyond_connect(name)),
        };
        Ok(Step::Value(self.leaf(place, physical, declared.or(annotation))?, physical))
    }

    fn record(&mut self, id: Id, record: &Record, place: Place<'_>) -> Planned {
        if self.enclosing.contains(&id) {
            return Err(self.refusal(place, &format!("the recursive type `{}`", record.name.full)));
        }
        let fields: Vec<_> = record.fields.iter().filter(|field| Some(field.ty) != self.omitted).collect();
        self.enclosing.push(id);
        let steps = self.group(place, fields.len(), Annotation::None, |this| {
            fields
                .iter()
                .map(|field| this.step(field.ty, place.child(&field.name, Repetition::REQUIRED)))
                .collect()
        })?;
        self.enclosing.pop();
        Ok(Step::Sequence(steps))
    }

    /// Null makes the place optional. Two or more other types make a group of optional members.
    fn union(&mut self, types: &[Id], place: Place<'_>) -> Planned {
        let null = types.iter().position(|&id| self.avro[id].kind == Kind::Null);
        let members: Vec<_> = types.iter().filter(|&&id| self.avro[id].kind != Kind::Null).collect();
        let place = if null.is_some() { place.or_optional() } else { place };
        let first = self.next_column();
        let mut branches = match members[..] {
            [&only] => vec![Branch { step: self.step(only, place)?, gaps: Vec::new() }],
            _ => self.group(place, members.len(), Annotation::None, |this| this.members(&members, place))?,
        };
        if let Some(index) = null {
            let step = if place.repetition == Repetition::REPEATED {
                self.is_partial = true;
                Step::NullElement(self.path[1..].join("."))
            } else {
                Step::Null(place.gap(first..self.next_column()))
            };
            branches.insert(index, Branch { step, gaps: Vec::new() });
        }
        Ok(Step::Union(branches))
    }

    fn members(&mut self, types: &[&Id], group: Place<'_>) -> Result<Vec<Branch>, Error> {
        let first = self.next_column();
        let mut members = Vec::new();
        for (number, &&id) in types.iter().enumerate() {
            let start = self.next_column();
            let step = self.step(id, group.child(&format!("member{number}"), Repetition::OPTIONAL))?;
            members.push((step, start..self.next_column()));
        }
        let gap = |columns| Gap { columns, definition: group.levels().definition };
        let others = |own: Range<usize>| vec![gap(first..own.start), gap(own.end..self.next_column())];
        Ok(members.into_iter().map(|(step, own)| Branch { step, gaps: others(own) }).collect())
    }

    fn list(&mut self, items: Id, place: Place<'_>) -> Planned {
        if self.old_lists {
            return self.repeated(place, LogicalType::List, "array", |this, item| this.step(items, item));
        }
        self.repeated(place, LogicalType::List, "list", |this, item| {
            this.group(item, 1, Annotation::None, |this| {
                this.step(items, item.child("element", Repetition::REQUIRED))
            })
        })
    }

    fn map(&mut self, values: Id, place: Place<'_>) -> Planned {
        self.repeated(place, LogicalType::Map, "key_value", |this, entry| {
            this.group(entry, 2, Annotation::MapEntry, |this| {
                let key = entry.child("key", Repetition::REQUIRED);
                let key =
                    Step::Value(this.leaf(key, Physical::Bytes, Some(LogicalType::String))?, Physical::Bytes);
                Ok(Step::Sequence(vec![key, this.step(values, entry.child("value", Repetition::REQUIRED))?]))
            })
        })
    }

    /// A group whose only child is repeated.
    fn repeated(
        &mut self,
        place: Place<'_>,
        logical: LogicalType,
        child_name: &str,
        plan_child: impl FnOnce(&mut Self, Place<'_>) -> Planned,
    ) -> Planned {
        let (child, first) = (place.child(child_name, Repetition::REPEATED), self.next_column());
        let item = self.group(place, 1, Annotation::Logical(logical), |this| plan_child(this, child))?.into();
        let empty = child.gap(first..self.next_column());
        Ok(Step::Repeat { item, empty, repetition: child.levels().repetition })
    }

    fn group<T>(
        &mut self,
        place: Place<'_>,
        children: usize,
        annotation: Annotation,
        plan_children: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        if children == 0 {
            return Err(self.refusal(place, "a struct without fields"));
        }
        let siblings = std::mem::take(&mut self.siblings);
        self.path.push(place.name.to_owned());
        let planned = plan_children(self)?;
        self.path.pop();
        let fields = std::mem::replace(&mut self.siblings, siblings);
        let group =
            Type::group_type_builder(place.name).with_repetition(place.repetition).with_fields(fields);
        let group = match annotation {
            Annotation::None => group,
            Annotation::Logical(logical) => group.with_logical_type(Some(logical)),
            Annotation::MapEntry => group.with_converted_type(ConvertedType::MAP_KEY_VALUE),
        };
        self.siblings.push(group.build().map_err(invalid)?.into());
        Ok(planned)
    }

    /// Adds a column, and returns its position.
    fn leaf(
        &mut self,
        place: Place<'_>,
        physical: Physical,
        logical: Option<LogicalType>,
    ) -> Result<usize, Error> {
        self.siblings.push(physical.column(place.name, place.repetition, logical).map_err(invalid)?.into());
        self.columns.push(Column::new(physical, place.levels()));
        Ok(self.columns.len() - 1)
    }

    fn next_column(&self) -> usize {
        self.columns.len()
    }

    fn path_to(&self, place: Place<'_>) -> String {
        self.path.iter().map(String::as_str).chain([place.name]).skip(1).collect::<Vec<_>>().join(".")
    }

    fn refusal(&self, place: Place<'_>, what: &str) -> Error {
        let error = Error::record(format!(
            "Parquet cannot hold {what}; drop the field with a ReplaceField transform"
        ));
        if self.path.is_empty() { error } else { error.at(format_args!("`{}`", self.path_to(place))) }
    }
}

fn invalid(cause: ParquetError) -> Error {
    Error::wrong_schema(format!("its schema has no Parquet form: {cause}")).with_source(cause)
}
