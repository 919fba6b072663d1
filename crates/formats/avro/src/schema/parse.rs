//! A schema, from its JSON. Names go unchecked, as in the registry, which holds some that Avro forbids.

use std::collections::{HashMap, HashSet};

use culvert_error::Error;
use serde_json::Value as Json;

use super::{AvroSchema, Enum, Field, Fixed, Id, Kind, Name, Node, Properties, Record, split};

impl AvroSchema {
    /// Parses `text`, which may use the named types of `imports`, as each of them may use those before it.
    pub fn parse<'a>(text: &str, imports: impl IntoIterator<Item = &'a str>) -> Result<Self, Error> {
        let mut parser = Parser::default();
        for import in imports {
            parser.document(import).map_err(|reason| invalid(&format!("in a reference: {reason}")))?;
        }
        let root = parser.document(text).map_err(|reason| invalid(&reason))?;
        Ok(Self::new(parser.nodes, root))
    }
}

fn invalid(reason: &str) -> Error {
    Error::record(format!("not a valid Avro schema: {reason}"))
}

#[derive(Default)]
struct Parser {
    nodes: Vec<Node>,
    named: HashMap<String, Id>,
    /// The first node of the present document, which may define an imported name again.
    start: usize,
}

impl Parser {
    /// `serde_json` limits the nesting, and so the recursion here.
    fn document(&mut self, text: &str) -> Result<Id, String> {
        self.start = self.nodes.len();
        self.node(serde_json::from_str(text).map_err(|error| error.to_string())?, "")
    }

    fn node(&mut self, json: Json, namespace: &str) -> Result<Id, String> {
        match json {
            Json::String(word) => self.word(&word, Properties::new(), namespace),
            Json::Array(branches) => self.union(branches, namespace),
            Json::Object(object) => self.object(object, namespace),
            other => Err(format!("`{other}` is not a type")),
        }
    }

    /// A primitive, or the use of a named type.
    fn word(&mut self, word: &str, properties: Properties, namespace: &str) -> Result<Id, String> {
        use Kind::{Boolean, Bytes, Double, Float, Int, Long, Null, String};
        let primitives = [Null, Boolean, Int, Long, Float, Double, Bytes, String];
        if let Some(kind) = primitives.into_iter().find(|kind| kind.keyword() == word) {
            return Ok(self.add(kind, properties));
        }
        let found = self.named.get(&qualify(word, namespace)).or_else(|| self.named.get(word));
        found.copied().ok_or_else(|| format!("`{word}` is not defined, here or in a reference"))
    }

    fn union(&mut self, branches: Vec<Json>, namespace: &str) -> Result<Id, String> {
        let branches = branches.into_iter().map(|branch| self.node(branch, namespace));
        let branches = branches.collect::<Result<Vec<_>, _>>()?;
        let labels = branches.iter().map(|id| self.nodes[id.0].kind.label());
        if labels.clone().any(|label| label == "union") {
            return Err("a union holds a union".into());
        }
        distinct(labels, "a union")?;
        Ok(self.add(Kind::Union(branches), Properties::new()))
    }

    fn object(&mut self, mut object: Properties, namespace: &str) -> Result<Id, String> {
        let word = match take(&mut object, "type")? {
            Json::String(word) => word,
            nested => return self.node(nested, namespace),
        };
        let kind = match word.as_str() {
            "array" => Kind::Array(self.node(take(&mut object, "items")?, namespace)?),
            "map" => Kind::Map(self.node(take(&mut object, "values")?, namespace)?),
            "record" | "error" => return self.record(object, namespace),
            "enum" => {
                let symbols = texts(take(&mut object, "symbols")?)?;
                distinct(symbols.iter().map(String::as_str), "an enum")?;
                let default = take_text(&mut object, "default");
                Kind::Enum(Enum { name: name(&mut object, namespace)?, symbols, default })
            }
            "fixed" => {
                let size = take(&mut object, "size")?.as_u64().filter(|&size| size <= i32::MAX as u64);
                let size = size.ok_or("`size` is not a length")? as usize;
                Kind::Fixed(Fixed { name: name(&mut object, namespace)?, size })
            }
            _ => return self.word(&word, object, namespace),
        };
        self.define(kind, object)
    }

    fn record(&mut self, mut object: Properties, namespace: &str) -> Result<Id, String> {
        let name = name(&mut object, namespace)?;
        let Json::Array(fields) = take(&mut object, "fields")? else {
            return Err("`fields` is not an array".into());
        };
        // The name comes first, since the fields may use it.
        let id = self.define(Kind::Record(Record { name: name.clone(), fields: Vec::new() }), object)?;
        let fields = fields.into_iter().map(|field| self.field(field, name.namespace()));
        let fields = fields.collect::<Result<Vec<_>, _>>()?;
        distinct(fields.iter().map(|field| field.name.as_str()), "a record")?;
        self.nodes[id.0].kind = Kind::Record(Record { name, fields });
        Ok(id)
    }

    fn field(&mut self, json: Json, namespace: &str) -> Result<Field, String> {
        let Json::Object(mut object) = json else { return Err("a field is not an object".into()) };
        let name = take_text(&mut object, "name").ok_or("a field has no name")?;
        let ty = take(&mut object, "type").and_then(|ty| self.node(ty, namespace));
        Ok(Field {
            ty: ty.map_err(|reason| format!("field `{name}`: {reason}"))?,
            name,
            doc: take_text(&mut object, "doc"),
            default: object.shift_remove("default"),
            aliases: object.shift_remove("aliases").map_or(Ok(Vec::new()), texts)?,
        })
    }

    fn define(&mut self, kind: Kind, properties: Properties) -> Result<Id, String> {
        if let Some(Name { full, .. }) = kind.name()
            && self.named.insert(full.clone(), Id(self.nodes.len())).is_some_and(|old| old.0 >= self.start)
        {
            return Err(format!("`{full}` is defined twice"));
        }
        Ok(self.add(kind, properties))
    }

    fn add(&mut self, kind: Kind, properties: Properties) -> Id {
        self.nodes.push(Node { kind, properties });
        Id(self.nodes.len() - 1)
    }
}

fn name(object: &mut Properties, enclosing: &str) -> Result<Name, String> {
    let name = take_text(object, "name").ok_or("a record, enum or fixed type has no name")?;
    let full = qualify(&name, take_text(object, "namespace").as_deref().unwrap_or(enclosing));
    let aliases = object.shift_remove("aliases").map_or(Ok(Vec::new()), texts)?;
    let aliases = aliases.iter().map(|alias| qualify(alias, split(&full).0)).collect();
    Ok(Name { full, aliases, doc: take_text(object, "doc") })
}

fn qualify(name: &str, namespace: &str) -> String {
    if name.contains('.') || namespace.is_empty() {
        name.trim_start_matches('.').to_owned()
    } else {
        format!("{namespace}.{name}")
    }
}

fn take(object: &mut Properties, member: &str) -> Result<Json, String> {
    object.shift_remove(member).ok_or_else(|| format!("`{member}` is missing"))
}

fn take_text(object: &mut Properties, member: &str) -> Option<String> {
    Some(object.shift_remove(member)?.as_str()?.to_owned())
}

fn texts(json: Json) -> Result<Vec<String>, String> {
    serde_json::from_value(json).map_err(|_| "symbols and aliases must be arrays of strings".into())
}

fn distinct<'a>(mut names: impl Iterator<Item = &'a str>, holder: &str) -> Result<(), String> {
    let mut seen = HashSet::new();
    names.find(|name| !seen.insert(*name)).map_or(Ok(()), |name| Err(format!("{holder} has `{name}` twice")))
}
