//! Maps a message type to a Connect schema, and to the plan that reads its values.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::mem;

use culvert_record::{self as connect, Definition, Logical, Schema, Type, Value};
use protox::prost_reflect::{
    self as proto, EnumDescriptor, FieldDescriptor, MessageDescriptor, OneofDescriptor, Syntax,
};

use super::plan::{Absent, Arity, Decoder, Field, Kind, Member, Message, Route, Shape, Symbols};
use crate::descriptor::{field_parameter, has_optional_keyword, is_map_entry, is_wrapper, scalar};
use crate::options::{Options, Uint64};
use crate::scalar::Scalar;
use crate::{MAX_DEPTH, logical, names};

/// Types that use others twice can describe a struct of any size, which some output would have to spell out.
const MAX_FIELDS: usize = 1_000_000;

impl Decoder {
    /// Maps `message` to a Connect schema of that `version`. An error says why it has none.
    pub fn new(message: &MessageDescriptor, version: Option<i32>, options: Options) -> Result<Self, String> {
        let mut mapper = Mapper {
            options,
            messages: Vec::new(),
            mapped: HashMap::new(),
            depth: 0,
            deepest: 0,
            unfolded_fields: 0,
        };
        let (index, definition) = mapper.named(message)?;
        let definition = definition.expect("nothing encloses the root");
        let unwrapped = options.wrapper_for_raw_primitives && is_wrapper(message);
        let definition = if unwrapped { unwrapped_type(&definition) } else { definition };
        let schema = Schema::from(Definition { version, ..definition });
        let shape = if unwrapped { Shape::Unwrapped } else { Shape::Struct(schema.clone()) };
        let kind = Kind::Message { index, is_group: false, shape };
        let root = Field { name: message.full_name().to_owned(), kind, arity: Arity::Required };
        Ok(Self { schema, root, messages: mapper.messages })
    }
}

struct Mapper {
    options: Options,
    messages: Vec<Message>,
    /// The message types so far, by full name.
    mapped: HashMap<String, Mapped>,
    depth: usize,
    /// The greatest depth within the message that is being mapped.
    deepest: usize,
    unfolded_fields: usize,
}

/// A message's index in `messages`, and what each further use of it adds to the schema.
#[derive(Clone, Copy)]
struct Mapped {
    index: usize,
    fields: usize,
    levels: usize,
}

/// Where a field stands.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Message,
    Oneof,
    MapEntry,
}

impl Mapper {
    /// The index of a message's plan, and its struct, unless that is still being mapped.
    fn named(&mut self, message: &MessageDescriptor) -> Result<(usize, Option<Definition>), String> {
        if let Some(&Mapped { index, fields, levels }) = self.mapped.get(message.full_name()) {
            self.unfolded_fields += fields;
            self.reach(self.depth + levels)?;
            let finished = self.messages[index].schema.as_deref();
            return Ok((
                index,
                finished.map(|definition| Definition { optional: false, ..definition.clone() }),
            ));
        }
        let (index, before) = (self.messages.len(), self.unfolded_fields);
        self.mapped.insert(message.full_name().to_owned(), Mapped { index, fields: 0, levels: 0 });
        let outside = mem::replace(&mut self.deepest, self.depth);
        let (_, fields) = self.members(message, Place::Message)?;
        let mapped =
            Mapped { index, fields: self.unfolded_fields - before, levels: self.deepest - self.depth };
        self.mapped.insert(message.full_name().to_owned(), mapped);
        self.reach(outside)?;
        let definition = self.titled(Type::Struct(fields), message.name(), message.full_name());
        self.messages[index].schema = Some(definition.clone().optional().into());
        Ok((index, Some(definition)))
    }

    fn reach(&mut self, depth: usize) -> Result<(), String> {
        self.deepest = self.deepest.max(depth);
        if depth > MAX_DEPTH {
            Err(format!("its messages nest deeper than {MAX_DEPTH} levels"))
        } else {
            Ok(())
        }
    }

    /// Adds a plan to `messages`. Oneofs come before all other fields.
    fn members(
        &mut self,
        message: &MessageDescriptor,
        place: Place,
    ) -> Result<(usize, Vec<connect::Field>), String> {
        self.depth += 1;
        self.reach(self.depth)?;
        let index = self.messages.len();
        self.messages.push(Message::default());
        let (mut plan, mut fields) = (Message::default(), Vec::new());
        let route = |plan: &mut Message, branch, field: &FieldDescriptor| {
            plan.routes.push(Route { number: field.number(), member: plan.members.len() as u32, branch });
        };
        for (position, oneof) in message.oneofs().enumerate().filter(|(_, oneof)| !oneof.is_synthetic()) {
            (0..).zip(oneof.fields()).for_each(|(branch, field)| route(&mut plan, branch, &field));
            plan.members.push(self.oneof(&oneof, position, &mut fields)?);
        }
        // The descriptor's own iterator goes by number, and not by declaration.
        let declared = message
            .descriptor_proto()
            .field
            .iter()
            .filter_map(|proto| message.get_field_by_name(proto.name()));
        for field in
            declared.filter(|field| field.containing_oneof().is_none_or(|oneof| oneof.is_synthetic()))
        {
            route(&mut plan, 0, &field);
            let (member, field) = self.field(&field, place)?;
            plan.members.push(Member::Field(member));
            fields.push(field);
        }
        let mut seen = HashSet::new();
        if let Some(field) = fields.iter().find(|field| !seen.insert(&field.name)) {
            return Err(format!(
                "a oneof and a field of `{}` both map to `{}`",
                message.full_name(),
                field.name
            ));
        }
        plan.routes.sort_by_key(|route| route.number);
        self.messages[index] = plan;
        self.depth -= 1;
        Ok((index, fields))
    }

    fn oneof(
        &mut self,
        oneof: &OneofDescriptor,
        position: usize,
        out: &mut Vec<connect::Field>,
    ) -> Result<Member, String> {
        let (branches, fields): (_, Vec<_>) =
            oneof.fields().map(|field| self.field(&field, Place::Oneof)).collect::<Result<_, _>>()?;
        if self.options.flatten_unions {
            out.extend(fields);
            return Ok(Member::Oneof(branches, None));
        }
        let name = oneof.name();
        let mut union = self.titled(Type::Struct(fields), name, oneof.full_name()).optional();
        if self.options.generalized_sum_types {
            union.name = Some(name.to_owned());
            union.parameters.push((names::GENERALIZED_UNION.to_owned(), name.to_owned()));
        } else {
            union.name = union.name.map(|name| format!("{}{name}", names::UNION_PREFIX));
        }
        let name = if self.options.index_for_unions { format!("{name}_{position}") } else { name.to_owned() };
        let schema = Schema::from(union);
        out.push(connect::Field { name, schema: schema.clone() });
        Ok(Member::Oneof(branches, Some(schema)))
    }

    fn field(&mut self, field: &FieldDescriptor, place: Place) -> Result<(Field, connect::Field), String> {
        self.unfolded_fields += 1;
        if self.unfolded_fields > MAX_FIELDS {
            return Err(format!("with each type spelled out, it has over {MAX_FIELDS} fields"));
        }
        let (mut kind, mut definition) = match field.kind() {
            proto::Kind::Message(message) => self.message(field, &message, place)?,
            proto::Kind::Enum(enumeration) => self.enumeration(&enumeration),
            _ => plain(field, self.options.uint64),
        };
        let is_repeated = field.cardinality() == proto::Cardinality::Repeated;
        let is_list = is_repeated && !matches!(definition.ty, Type::Map { .. });
        let Options { optional_for_nullables, wrapper_for_nullables, .. } = self.options;
        definition.optional |= is_list
            || place == Place::Oneof
            || if optional_for_nullables { has_optional_keyword(field) } else { !wrapper_for_nullables };

        let tag = (names::TAG.to_owned(), field.number().to_string());
        if !is_list {
            definition.parameters.push(tag.clone());
        }
        let mut schema = Schema::from(definition);
        if let Kind::Message { shape: Shape::Struct(values), .. } = &mut kind {
            *values = schema.clone();
        }
        if is_list {
            schema = Definition { parameters: vec![tag], ..Definition::new(Type::Array(schema)).optional() }
                .into();
        }
        let arity = if is_repeated { Arity::Repeated } else { self.arity(field, &kind, place) };
        let plan = Field { name: field.full_name().to_owned(), kind, arity };
        Ok((plan, connect::Field { name: field.name().to_owned(), schema }))
    }

    fn arity(&self, field: &FieldDescriptor, kind: &Kind, place: Place) -> Arity {
        let always_set = place == Place::MapEntry || self.options.struct_for_nulls;
        let is_nullable = has_optional_keyword(field)
            && (self.options.optional_for_proto2 || field.parent_file().syntax() == Syntax::Proto3);
        match kind {
            _ if field.is_required() => Arity::Required,
            // An empty Date is no day, and empty structs within themselves would never end.
            Kind::Message { shape: Shape::Logical(Logical::Date), .. } => Arity::Nullable,
            Kind::Message { shape: Shape::Recursive, .. } if place != Place::MapEntry => Arity::Nullable,
            Kind::Message { .. } if always_set => Arity::Defaulted(Absent::EmptyMessage),
            Kind::Message { .. } => Arity::Nullable,
            _ if is_nullable && !always_set => Arity::Nullable,
            _ => Arity::Defaulted(absent(field, kind)),
        }
    }

    fn message(
        &mut self,
        field: &FieldDescriptor,
        message: &MessageDescriptor,
        place: Place,
    ) -> Result<(Kind, Definition), String> {
        let kind = |index, shape| Kind::Message { index, is_group: field.is_group(), shape };
        if field.cardinality() == proto::Cardinality::Repeated && is_map_entry(message) {
            let (index, fields) = self.members(message, Place::MapEntry)?;
            let ty = Type::Map { keys: fields[0].schema.clone(), values: fields[1].schema.clone() };
            let map =
                self.titled(ty, &names::map_name(message.name()), &names::map_name(message.full_name()));
            return Ok((kind(index, Shape::MapEntry), map.optional()));
        }
        let number = |name| field_parameter(field, name).and_then(|text| text.parse::<i32>().ok());
        let (index, definition) = self.named(message)?;
        // Confluent documents the second switch for the root alone, but applies it at every level.
        let unwraps = self.options.wrapper_for_nullables || self.options.wrapper_for_raw_primitives;
        let (shape, definition) =
            match (logical::meaning(message.full_name(), number("scale").unwrap_or(0)), definition) {
                (Some(meaning), _) => {
                    let mut definition = Definition::from(meaning);
                    let precision =
                        number("precision").filter(|_| matches!(meaning, Logical::Decimal { .. }));
                    definition
                        .parameters
                        .extend(precision.map(|digits| (names::PRECISION.to_owned(), digits.to_string())));
                    (Shape::Logical(meaning), definition)
                }
                (_, Some(wrapper)) if unwraps && is_wrapper(message) => {
                    let mut definition = unwrapped_type(&wrapper);
                    if place == Place::Oneof && self.options.wrapper_for_nullables {
                        definition.parameters.push((names::WRAPPER.to_owned(), "true".to_owned()));
                    }
                    (Shape::Unwrapped, definition)
                }
                (_, Some(definition)) => (Shape::Struct(definition.clone().into()), definition),
                (_, None) => (
                    Shape::Recursive,
                    self.titled(Type::Struct(Vec::new()), message.name(), message.full_name()),
                ),
            };
        Ok((kind(index, shape), definition.optional()))
    }

    fn enumeration(&self, enumeration: &EnumDescriptor) -> (Kind, Definition) {
        let as_numbers = self.options.int_for_enums;
        let ty = if as_numbers { Type::Int32 } else { Type::String };
        let mut definition = self.titled(ty, enumeration.name(), enumeration.full_name()).optional();
        let parameter =
            if self.options.generalized_sum_types { names::GENERALIZED_ENUM } else { names::ENUM };
        definition.parameters.push((parameter.to_owned(), enumeration.name().to_owned()));
        let mut by_number = BTreeMap::new();
        for value in &enumeration.enum_descriptor_proto().value {
            definition.parameters.push((format!("{parameter}.{}", value.name()), value.number().to_string()));
            by_number.entry(value.number()).or_insert_with(|| value.name().to_owned());
        }
        let is_closed = enumeration.parent_file().syntax() == Syntax::Proto2;
        let symbols = Symbols { name: enumeration.name().to_owned(), by_number, is_closed, as_numbers };
        (Kind::Enum(symbols), definition)
    }

    fn titled(&self, ty: Type, simple_name: &str, full_name: &str) -> Definition {
        let name = if self.options.full_names { full_name } else { simple_name };
        Definition { name: Some(name.to_owned()), ..Definition::new(ty) }
    }
}

fn plain(field: &FieldDescriptor, uint64: Uint64) -> (Kind, Definition) {
    let scalar = scalar(&field.kind()).expect("it is no message or enum");
    let mut definition = Definition::new(scalar.connect_type());
    match (&definition.ty, field_parameter(field, "connect.type").as_deref()) {
        (Type::Int32, Some("int8")) => return (Kind::Int8(scalar), Definition::new(Type::Int8)),
        (Type::Int32, Some("int16")) => return (Kind::Int16(scalar), Definition::new(Type::Int16)),
        (Type::String, _) if field.parent_file().syntax() == Syntax::Proto2 => {
            return (Kind::LaxString, definition);
        }
        _ => {}
    }
    if Scalar::storing(&definition.ty, None) != Some(scalar) {
        definition.parameters.push((names::TYPE.to_owned(), scalar.keyword().to_owned()));
    }
    match (scalar, uint64) {
        (Scalar::Uint64 | Scalar::Fixed64, Uint64::Int64) => (Kind::Unsigned(scalar), definition),
        (Scalar::Uint64 | Scalar::Fixed64, Uint64::Decimal) => {
            let mut decimal = Definition::from(Logical::Decimal { scale: 0 });
            decimal.parameters.push((names::PRECISION.to_owned(), u64::MAX.to_string().len().to_string()));
            (Kind::UnsignedDecimal(scalar), decimal)
        }
        _ => (Kind::Scalar(scalar), definition),
    }
}

/// The required type of a wrapper's one field.
fn unwrapped_type(wrapper: &Definition) -> Definition {
    let inner = &wrapper.fields()[0].schema;
    let Some(meaning) = inner.logical() else { return Definition::new(inner.ty.clone()) };
    let parameters = inner.parameters.iter().filter(|(name, _)| name != names::TAG).cloned().collect();
    Definition { parameters, ..meaning.into() }
}

/// The default of a field that is no message.
fn absent(field: &FieldDescriptor, kind: &Kind) -> Absent {
    Absent::Plain(match (proto::Value::default_value_for_field(field), kind) {
        (proto::Value::EnumNumber(number), Kind::Enum(symbols)) if !symbols.as_numbers => {
            return Absent::String(symbols.by_number.get(&number).cloned().unwrap_or_default());
        }
        (proto::Value::String(text), _) => return Absent::String(text),
        (proto::Value::Bytes(bytes), _) => return Absent::Bytes(bytes.into()),
        (proto::Value::I32(number), Kind::Int8(_)) => Value::Int8(number as i8),
        (proto::Value::I32(number), Kind::Int16(_)) => Value::Int16(number as i16),
        (proto::Value::I32(number) | proto::Value::EnumNumber(number), _) => Value::Int32(number),
        (proto::Value::U32(number), _) => Value::Int64(number.into()),
        (proto::Value::I64(number), _) => Value::Int64(number),
        (proto::Value::U64(number), _) => return Absent::Unsigned(number),
        (proto::Value::F32(number), _) => Value::Float32(number),
        (proto::Value::F64(number), _) => Value::Float64(number),
        (proto::Value::Bool(truth), _) => Value::Boolean(truth),
        (proto::Value::Message(_) | proto::Value::List(_) | proto::Value::Map(_), _) => Value::Null,
    })
}
