//! Declares a Connect schema in proto3.

use std::collections::{BTreeSet, HashMap};

use culvert_record::{self as connect, Logical, Schema, Type};

use super::plan::{Encoder, Field, Kind, Message, entry_fields};
use super::text::{self, Body};
use crate::compile::Compiled;
use crate::options::Options;
use crate::scalar::{Scalar, WRAPPERS};
use crate::{bundled, logical, names};

/// Protobuf's compilers take no more levels of declarations.
const MAX_NESTING: usize = 31;

/// The file that a Connect schema generates.
pub struct Declared {
    /// The file's source, in proto3.
    pub text: String,
    /// The full name of the root message.
    pub name: String,
    /// Writes values as the root message.
    pub encoder: Encoder,
}

impl Declared {
    /// An error says why `schema` has no Protobuf form.
    pub fn new(schema: &Schema, options: Options) -> Result<Self, String> {
        match Scalar::storing(&schema.ty, None) {
            Some(scalar) if schema.logical().is_none() => return Ok(Self::wrapper(scalar)),
            None if matches!(schema.ty, Type::Struct(_)) => {}
            _ => return Err("a message must be a struct or a primitive; wrap it with HoistField".to_owned()),
        }
        let mut file = File { options, ..File::default() };
        let name = schema.name.clone().unwrap_or_else(|| file.next_default_name());
        let name =
            name.split('.').map(|part| file.identifier(part)).collect::<Result<Vec<_>, _>>()?.join(".");
        let package = name.rsplit_once('.').map_or("", |(package, _)| package);
        file.shadows_imports = package.split('.').skip(1).any(|part| part == "google" || part == "confluent");
        let (index, message) = file.message(&name, schema, schema.fields())?;
        let text = text::file(package, &file.imports, message);
        Compiled::new(&text, [])?;
        Ok(Self {
            text,
            name,
            encoder: Encoder { indexes: vec![0], root: Kind::Message(index), messages: file.messages },
        })
    }

    fn wrapper(scalar: Scalar) -> Self {
        let declare = |(name, scalar): (&str, Scalar)| {
            text::block("message", name, &format!("{} value = 1;", scalar.keyword()))
        };
        Self {
            text: text::file("google.protobuf", &BTreeSet::new(), WRAPPERS.map(declare).concat()),
            name: format!("google.protobuf.{}", WRAPPERS[scalar.wrapper()].0),
            encoder: Encoder {
                indexes: vec![scalar.wrapper()],
                root: Kind::Wrapper(scalar),
                messages: Vec::new(),
            },
        }
    }
}

#[derive(Default)]
struct File {
    options: Options,
    imports: BTreeSet<&'static str>,
    /// Whether the package would capture an imported name that lacks a leading dot.
    shadows_imports: bool,
    messages: Vec<Message>,
    default_names: usize,
    nesting: usize,
}

/// The message that is being declared.
#[derive(Default)]
struct Scope {
    full_name: String,
    is_map_entry: bool,
    body: Body,
    /// The index of each nested message, and `None` for each enum.
    types: HashMap<String, Option<usize>>,
    numbers: BTreeSet<u32>,
    last_number: u32,
}

impl File {
    /// Adds a plan to `messages`, and returns its index and its text.
    fn message(
        &mut self,
        full_name: &str,
        schema: &Schema,
        members: &[connect::Field],
    ) -> Result<(usize, String), String> {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return Err(format!("its structs and maps nest deeper than {MAX_NESTING} levels"));
        }
        let index = self.messages.len();
        self.messages.push(Message {
            full_name: full_name.to_owned(),
            schema: schema.clone(),
            fields: Vec::new(),
        });
        let branches = members
            .iter()
            .filter(|member| union_name(&member.schema).is_some())
            .flat_map(|member| member.schema.fields());
        let numbers = members.iter().chain(branches).filter_map(|member| tag(&member.schema)).collect();
        let is_map_entry = matches!(schema.ty, Type::Map { .. });
        let mut scope = Scope { full_name: full_name.to_owned(), is_map_entry, numbers, ..Scope::default() };
        let mut fields = Vec::new();
        for (position, member) in members.iter().enumerate() {
            let Some(name) = union_name(&member.schema) else {
                let (field, line) = self.field(&mut scope, member, position, None)?;
                scope.body.fields += &line;
                fields.push(field);
                continue;
            };
            let mut lines = String::new();
            for (branch, member) in member.schema.fields().iter().enumerate() {
                let (field, line) = self.field(&mut scope, member, position, Some(branch))?;
                lines += &line;
                fields.push(field);
            }
            scope.body.oneofs += &text::block("oneof", &self.identifier(simple(name))?, &lines);
        }
        fields.sort_by_key(|field| field.number);
        self.messages[index].fields = fields;
        self.nesting -= 1;
        Ok((index, scope.body.into_message(simple(full_name))))
    }

    fn field(
        &mut self,
        scope: &mut Scope,
        member: &connect::Field,
        position: usize,
        branch: Option<usize>,
    ) -> Result<(Field, String), String> {
        let name = self.identifier(&member.name)?;
        let number = tag(&member.schema).unwrap_or_else(|| scope.next_number());
        let (item, is_repeated) = match &member.schema.ty {
            Type::Array(item) => (item, true),
            other => (&member.schema, matches!(other, Type::Map { .. })),
        };
        if matches!((&member.schema.ty, &item.ty), (Type::Array(_), Type::Array(_) | Type::Map { .. })) {
            return Err(format!("`{name}` is an array of arrays or maps; put a struct between them"));
        }
        let may_wrap = branch.is_none() || item.parameter(names::WRAPPER) == Some("true");
        let (kind, type_name) = self.kind(scope, &name, item, may_wrap)?;
        let needs_label = self.options.labels_nullables && matches!(kind, Kind::Scalar(_) | Kind::Enum(_));
        let may_label =
            (self.options.optional_for_nullables || needs_label) && branch.is_none() && !scope.is_map_entry;
        let is_optional = may_label && member.schema.optional;
        let label = if is_repeated {
            "repeated "
        } else if is_optional {
            "optional "
        } else {
            ""
        };
        let meta = text::field_meta(&field_parameters(item));
        if !meta.is_empty() {
            self.imports.insert(bundled::META);
        }
        let line = format!("{label}{type_name} {name} = {number}{meta};\n");
        let default =
            member.schema.default_for_null(self.options.replaces_nulls).filter(|_| branch.is_none()).cloned();
        let has_presence = is_optional || branch.is_some();
        Ok((
            Field {
                name,
                number,
                position,
                branch,
                default,
                is_repeated,
                has_presence,
                is_required: false,
                kind,
            },
            line,
        ))
    }

    /// How values of `schema` are encoded, and what the field calls their type.
    fn kind(
        &mut self,
        scope: &mut Scope,
        field: &str,
        schema: &Schema,
        may_wrap: bool,
    ) -> Result<(Kind, String), String> {
        if let Some(meaning) = schema.logical() {
            let (name, path) = logical::message(meaning);
            return Ok((Kind::Logical(meaning), self.import(name, path)));
        }
        let mut parameters = [names::GENERALIZED_ENUM, names::ENUM].into_iter();
        let enumeration = parameters.find(|&marker| schema.parameter(marker).is_some());
        match (Scalar::storing(&schema.ty, schema.parameter(names::TYPE)), enumeration) {
            (Some(Scalar::String | Scalar::Int32), Some(parameter)) => {
                self.enumeration(scope, schema, parameter)
            }
            (Some(scalar), _) if self.options.wrapper_for_nullables && schema.optional && may_wrap => {
                let (name, scalar) = WRAPPERS[scalar.wrapper()];
                let name = self.import(&format!("google.protobuf.{name}"), "google/protobuf/wrappers.proto");
                Ok((Kind::Wrapper(scalar), name))
            }
            (Some(scalar), _) => Ok((Kind::Scalar(scalar), scalar.keyword().to_owned())),
            (None, _) => self.nested(scope, field, schema).map(|(index, name)| (Kind::Message(index), name)),
        }
    }

    fn nested(&mut self, scope: &mut Scope, field: &str, schema: &Schema) -> Result<(usize, String), String> {
        if let Some(index) = self.messages.iter().rposition(|known| known.is_meant_by(schema)) {
            return Ok((index, format!(".{}", self.messages[index].full_name)));
        }
        let (base, members) = match (&schema.ty, self.type_name(schema)?) {
            (Type::Map { keys, values }, name) => (names::entry_name(&name), &entry_fields(keys, values)[..]),
            (_, name) if name == field => (name + "Message", schema.fields()),
            (_, name) => (name, schema.fields()),
        };
        // Different types may share a simple name.
        let (mut name, mut count) = (base.clone(), 1);
        while let Some(&taken) = scope.types.get(&name) {
            if let Some(index) = taken.filter(|&index| self.messages[index].schema.ty == schema.ty) {
                return Ok((index, name));
            }
            count += 1;
            name = base
                .strip_suffix("Entry")
                .map_or(format!("{base}{count}"), |stem| format!("{stem}{count}Entry"));
        }
        let (index, text) = self.message(&format!("{}.{name}", scope.full_name), schema, members)?;
        scope.body.messages += &text;
        scope.types.insert(name.clone(), Some(index));
        Ok((index, name))
    }

    fn enumeration(
        &mut self,
        scope: &mut Scope,
        schema: &Schema,
        parameter: &str,
    ) -> Result<(Kind, String), String> {
        let name = self.type_name(schema)?;
        let (mut numbers, mut lines) = (HashMap::new(), String::new());
        for (key, value) in &schema.parameters {
            let Some(symbol) = key.strip_prefix(parameter).and_then(|rest| rest.strip_prefix('.')) else {
                continue;
            };
            let number: i32 = value.parse().map_err(|_| format!("the symbol `{symbol}` has no number"))?;
            let declared =
                if names::is_identifier(symbol) { symbol.to_owned() } else { self.identifier(symbol)? };
            lines += &format!("{declared} = {number};\n");
            numbers.insert(symbol.to_owned(), number);
        }
        if numbers.values().collect::<BTreeSet<_>>().len() < numbers.len() {
            lines.insert_str(0, "option allow_alias = true;\n");
        }
        if !scope.types.contains_key(&name) {
            scope.body.enums += &text::block("enum", &name, &lines);
            scope.types.insert(name.clone(), None);
        } else if !scope.body.enums.contains(&text::block("enum", &name, &lines)) {
            return Err(format!("two different types in `{}` are named `{name}`", scope.full_name));
        }
        Ok((Kind::Enum(numbers), name))
    }

    fn import(&mut self, name: &str, path: &'static str) -> String {
        self.imports.insert(path);
        format!("{}{name}", if self.shadows_imports { "." } else { "" })
    }

    fn type_name(&mut self, schema: &Schema) -> Result<String, String> {
        match schema.name.as_deref() {
            None | Some("") => Ok(self.next_default_name()),
            Some(name) => self.identifier(simple(name)),
        }
    }

    fn next_default_name(&mut self) -> String {
        self.default_names += 1;
        format!("ConnectDefault{}", self.default_names)
    }

    fn identifier(&self, name: &str) -> Result<String, String> {
        let written = if self.options.scrub_names { names::scrub(name) } else { name.to_owned() };
        Some(written).filter(|written| names::is_identifier(written)).ok_or_else(|| {
            format!("`{name:.64}` is not a valid name; rename it, or set `scrub.invalid.names=true`")
        })
    }
}

impl Scope {
    /// Counts from 1, past the numbers that other fields bring along.
    fn next_number(&mut self) -> u32 {
        self.last_number += 1;
        while self.numbers.contains(&self.last_number) {
            self.last_number += 1;
        }
        self.last_number
    }
}

fn simple(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}

pub(super) fn tag(schema: &Schema) -> Option<u32> {
    schema.parameter(names::TAG)?.parse().ok()
}

pub(super) fn union_name(schema: &Schema) -> Option<&str> {
    let by_name = || schema.name.as_deref()?.strip_prefix(names::UNION_PREFIX);
    schema.parameter(names::GENERALIZED_UNION).or_else(by_name).filter(|_| !schema.fields().is_empty())
}

fn field_parameters(schema: &Schema) -> Vec<(&'static str, String)> {
    match (&schema.ty, schema.logical()) {
        (Type::Int8, _) => vec![("connect.type", "int8".to_owned())],
        (Type::Int16, _) => vec![("connect.type", "int16".to_owned())],
        (_, Some(Logical::Decimal { scale })) => {
            let precision = schema.parameter(names::PRECISION).and_then(|text| text.parse().ok());
            let numbers = precision.map(|digits| ("precision", digits)).into_iter().chain([("scale", scale)]);
            numbers.map(|(key, number)| (key, number.to_string())).collect()
        }
        _ => Vec::new(),
    }
}
