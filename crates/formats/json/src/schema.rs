//! The notation for schemas, in both directions.

use culvert_error::Error;
use culvert_record::{Arena, Definition, Field, Literal, Schema, Type, Value, java};
use foldhash::HashSet;

use crate::append;
use crate::number::Number;
use crate::scanner::{Scanner, Token};
use crate::string::write_string;
use crate::type_names::type_name;
use crate::typed::{Defaults, Fit, Typed};
use crate::writer::{Style, ValueWriter};

const SCALARS: [Type; 9] = [
    Type::Boolean,
    Type::Int8,
    Type::Int16,
    Type::Int32,
    Type::Int64,
    Type::Float32,
    Type::Float64,
    Type::String,
    Type::Bytes,
];

/// The schema at the start of `text`, in the envelope's notation. `null` stands for none.
pub fn parse_leading_schema(text: &str) -> Result<Option<Schema>, Error> {
    read(&mut Scanner::new(text, &Arena::default()))
}

/// [`parse_leading_schema`], for a text in which only white space may follow the schema.
pub fn parse_schema(text: &str) -> Result<Option<Schema>, Error> {
    let arena = Arena::default();
    let mut scanner = Scanner::new(text, &arena);
    let schema = read(&mut scanner)?;
    scanner.end()?;
    Ok(schema)
}

/// Reads a schema, or the `null` that stands for none.
pub(crate) fn read(scanner: &mut Scanner<'_>) -> Result<Option<Schema>, Error> {
    Members::read(scanner)?.map(Members::into_schema).transpose()
}

/// A schema's members, which may come in any order. As in Java, an attribute of the wrong type
/// counts as absent.
#[derive(Default)]
struct Members<'a> {
    ty: Option<String>,
    items: Option<Schema>,
    keys: Option<Schema>,
    values: Option<Schema>,
    fields: Option<Vec<Field>>,
    optional: bool,
    name: Option<String>,
    version: Option<i32>,
    doc: Option<String>,
    parameters: Vec<(String, String)>,
    default: Option<Scanner<'a>>,
    field: Option<String>,
}

impl<'a> Members<'a> {
    fn read(scanner: &mut Scanner<'a>) -> Result<Option<Box<Self>>, Error> {
        match scanner.token()? {
            Token::Null => Ok(None),
            Token::Object => {
                let mut members = Box::<Self>::default();
                scanner.members(|scanner, name| members.read_member(scanner, name))?;
                Ok(Some(members))
            }
            _ => Err(invalid("a schema must be an object")),
        }
    }

    fn read_member(&mut self, scanner: &mut Scanner<'a>, name: Value<'_>) -> Result<(), Error> {
        match name {
            Value::String("type") => self.ty = text(scanner)?,
            Value::String("items") => self.items = read(scanner)?,
            Value::String("keys") => self.keys = read(scanner)?,
            Value::String("values") => self.values = read(scanner)?,
            Value::String("fields") => self.fields = fields(scanner)?,
            Value::String("optional") => self.optional = matches!(scanner.skip()?, Token::Boolean(true)),
            Value::String("name") => self.name = text(scanner)?,
            Value::String("version") => {
                self.version = if let Token::Number(Number::Integer(version)) = scanner.skip()? {
                    Some(version as i32)
                } else {
                    None
                };
            }
            Value::String("doc") => self.doc = text(scanner)?,
            Value::String("parameters") => self.parameters = parameters(scanner)?,
            Value::String("field") => self.field = text(scanner)?,
            other => {
                if other == Value::String("default") {
                    self.default = Some(scanner.clone());
                }
                scanner.skip()?;
            }
        }
        Ok(())
    }

    fn into_schema(self: Box<Self>) -> Result<Schema, Error> {
        let Self { optional, name, version, doc, parameters, .. } = *self;
        let ty = match self.ty.as_deref().ok_or_else(|| invalid("a schema needs a `type`"))? {
            "array" => Type::Array(self.items.ok_or_else(|| invalid("an array needs `items`"))?),
            "map" => {
                let schemas = self.keys.zip(self.values);
                let (keys, values) = schemas.ok_or_else(|| invalid("a map needs `keys` and `values`"))?;
                Type::Map { keys, values }
            }
            "struct" => {
                Type::Struct(self.fields.ok_or_else(|| invalid("a struct needs an array of `fields`"))?)
            }
            other => SCALARS.into_iter().find(|ty| type_name(ty) == other).ok_or_else(|| {
                let known = SCALARS.each_ref().map(type_name).join(", ");
                invalid(&format!("the type `{other:.32}` is not one of {known}, array, map, struct"))
            })?,
        };
        let mut definition = Definition { ty, optional, default: None, name, version, doc, parameters };
        if definition.lacks_scale() {
            return Err(invalid("a Decimal needs the parameter `scale`"));
        }
        if let Some(mut scanner) = self.default {
            // Defaults within a default stay unexpanded, or a small schema could fill the memory.
            let schema = scanner.arena.keep(definition.clone().into());
            let default =
                Typed { defaults: Defaults::Never, fit: Fit::Convertible }.value(&mut scanner, schema);
            // One that does not fit its type counts as none, so that it fails only the records that need it.
            definition.default = default.ok().filter(|default| *default != Value::Null).map(Literal::from);
        }
        Ok(definition.into())
    }
}

fn text(scanner: &mut Scanner<'_>) -> Result<Option<String>, Error> {
    Ok(if let Token::String(string) = scanner.skip()? { Some(java::text(string).to_string()) } else { None })
}

fn fields(scanner: &mut Scanner<'_>) -> Result<Option<Vec<Field>>, Error> {
    let token = scanner.token()?;
    let Token::Array = token else { return scanner.finish(token).map(|()| None) };
    let mut fields = Vec::new();
    let mut names = HashSet::default();
    scanner.elements(|scanner| {
        let mut members = Members::read(scanner)?.unwrap_or_default();
        let name = members
            .field
            .take()
            .ok_or_else(|| invalid("each of a struct's `fields` needs a name in `field`"))?;
        if !names.insert(name.clone()) {
            return Err(invalid(&format!("a struct has the field `{name:.64}` twice")));
        }
        members.into_schema().map(|schema| fields.push(Field { name, schema }))
    })?;
    Ok(Some(fields))
}

fn parameters(scanner: &mut Scanner<'_>) -> Result<Vec<(String, String)>, Error> {
    let token = scanner.token()?;
    let Token::Object = token else { return scanner.finish(token).map(|()| Vec::new()) };
    let mut entries = Vec::new();
    scanner.members(|scanner, name| {
        let Token::String(value) = scanner.token()? else {
            return Err(invalid("`parameters` must hold strings"));
        };
        entries.push((name, value));
        Ok(())
    })?;
    let entries = java::distinct(&entries, scanner.arena).iter().map(|&index| entries[index]);
    Ok(entries.map(|(name, value)| (java::text(name).to_string(), java::text(value).to_string())).collect())
}

#[cold]
fn invalid(rule: &str) -> Error {
    Error::record(format!("bad schema: {rule}; write it in Connect's notation, which is not JSON Schema"))
}

/// Appends a schema; `field` is its name within a struct.
pub(crate) fn write(
    out: &mut Vec<u8>,
    schema: &Schema,
    field: Option<&str>,
    style: Style,
) -> Result<(), Error> {
    let member = |out: &mut Vec<u8>, name: &str| append(out, format_args!(",\"{name}\":"));
    let text_member = |out: &mut Vec<u8>, name: &str, text: Option<&str>| {
        if let Some(text) = text {
            member(out, name);
            write_string(out, text);
        }
    };
    append(out, format_args!("{{\"type\":\"{}\"", type_name(&schema.ty)));
    match &schema.ty {
        Type::Array(items) => {
            member(out, "items");
            write(out, items, None, style)?;
        }
        Type::Map { keys, values } => {
            member(out, "keys");
            write(out, keys, None, style)?;
            member(out, "values");
            write(out, values, None, style)?;
        }
        Type::Struct(fields) => {
            member(out, "fields");
            out.push(b'[');
            for (index, field) in fields.iter().enumerate() {
                if index > 0 {
                    out.push(b',');
                }
                write(out, &field.schema, Some(&field.name), style)?;
            }
            out.push(b']');
        }
        _ => {}
    }
    member(out, "optional");
    append(out, schema.optional);
    text_member(out, "name", schema.name.as_deref());
    if let Some(version) = schema.version {
        member(out, "version");
        append(out, version);
    }
    text_member(out, "doc", schema.doc.as_deref());
    if !schema.parameters.is_empty() {
        let entries =
            schema.parameters.iter().map(|(name, value)| (Value::String(name), Value::String(value)));
        member(out, "parameters");
        ValueWriter::new(out, style).value(None, &Value::Map(&entries.collect::<Vec<_>>()))?;
    }
    if let Some(default) = &schema.default {
        member(out, "default");
        ValueWriter::new(out, style).value(Some(schema), &default.value(&bumpalo::Bump::new()))?;
    }
    text_member(out, "field", field);
    out.push(b'}');
    Ok(())
}
