//! Plans for structs.

use culvert_error::Error;
use culvert_record::{Arena, Datum, Definition, Field, Schema, Struct, Type, Value};
use foldhash::HashSet;

use super::in_field;

/// One field of the output.
pub(crate) struct Column<E> {
    pub field: Field,
    /// The field of the input that gives its value, which is otherwise null.
    pub from: Option<usize>,
    pub edit: Option<E>,
}

impl<E> Column<E> {
    /// Every field of `schema`, as it is.
    pub fn all(schema: &Schema) -> impl Iterator<Item = Self> {
        let fields = schema.fields().iter().cloned().enumerate();
        fields.map(|(index, field)| Self { field, from: Some(index), edit: None })
    }

    /// A new field, whose value the edit gives.
    pub fn added(field: Field, edit: E) -> Self {
        Self { field, from: None, edit: Some(edit) }
    }

    /// This field, with its value edited to fit `definition`.
    pub fn edited(self, edit: E, definition: Definition) -> Self {
        Self { field: Field { schema: definition.into(), ..self.field }, edit: Some(edit), ..self }
    }
}

/// A struct that a rule asks for.
pub(crate) struct Outline<E> {
    /// The struct's attributes. If they include a default, the input's default is rebuilt to fit.
    pub attributes: Definition,
    pub columns: Vec<Column<E>>,
}

impl<E> Outline<E> {
    /// A struct with every attribute of `schema`.
    pub fn like(schema: &Schema, columns: impl IntoIterator<Item = Column<E>>) -> Self {
        Self { attributes: Definition::clone(schema), columns: columns.into_iter().collect() }
    }

    /// This struct, but required and without a default.
    pub fn required(self) -> Self {
        Self { attributes: Definition { optional: false, default: None, ..self.attributes }, ..self }
    }

    /// A struct with only the name and optionality of `schema`.
    pub fn named_like(schema: &Schema, columns: impl IntoIterator<Item = Column<E>>) -> Self {
        let bare = Self::bare(columns);
        let attributes =
            Definition { name: schema.name.clone(), optional: schema.optional, ..bare.attributes };
        Self { attributes, ..bare }
    }

    /// A struct with no attributes.
    pub fn bare(columns: impl IntoIterator<Item = Column<E>>) -> Self {
        Self { attributes: Definition::new(Type::Struct(Vec::new())), columns: columns.into_iter().collect() }
    }
}

#[derive(Clone)]
pub(crate) struct StructPlan<E> {
    schema: Schema,
    sources: Vec<(Option<usize>, Option<E>)>,
    input_width: usize,
    use_defaults: bool,
}

impl<E: Copy> StructPlan<E> {
    pub fn new<'a>(
        Outline { attributes, columns }: Outline<E>,
        input: &'a Schema,
        use_defaults: bool,
        arena: &'a Arena,
        edit: impl FnMut(E, Value<'a>) -> Result<Value<'a>, Error>,
    ) -> Result<Self, Error> {
        let (fields, sources) =
            columns.into_iter().map(|column| (column.field, (column.from, column.edit))).unzip();
        let mut definition = Definition { ty: struct_of(fields)?, ..attributes };
        let schema = Definition { default: None, ..definition.clone() }.into();
        let plan = Self { schema, sources, input_width: input.fields().len(), use_defaults };
        if let Some(default) = &input.default
            && definition.default.is_some()
            && definition.ty != input.ty
        {
            definition.default = Some(plan.build(default.value(arena), arena, edit)?.value.into());
        }
        Ok(Self { schema: definition.into(), ..plan })
    }

    #[inline]
    pub fn build<'a>(
        &self,
        input: Value<'a>,
        arena: &'a Arena,
        mut edit: impl FnMut(E, Value<'a>) -> Result<Value<'a>, Error>,
    ) -> Result<Datum<'a>, Error> {
        let schema = arena.keep(self.schema.clone());
        let Value::Struct(input) = input else { return Ok(Datum::new(schema, Value::Null)) };
        if input.values.len() != self.input_width {
            return Err(Error::record("a struct does not have the fields of its schema"));
        }
        let fields = input.schema.fields();
        let values = arena.alloc_slice_fill_iter(self.sources.iter().map(|&(from, _)| match from {
            Some(index) if self.use_defaults => or_default(input.values[index], &fields[index].schema, arena),
            Some(index) => input.values[index],
            None => Value::Null,
        }));
        for ((&(_, wanted), value), field) in self.sources.iter().zip(&mut *values).zip(schema.fields()) {
            if let Some(wanted) = wanted {
                *value = edit(wanted, *value).map_err(|error| in_field(error, Value::String(&field.name)))?;
            }
        }
        Ok(struct_datum(schema, values, arena))
    }
}

/// `value`, or the schema's default if it is null.
#[inline(always)]
pub(crate) fn or_default<'a>(value: Value<'a>, schema: &'a Schema, arena: &'a Arena) -> Value<'a> {
    match value {
        Value::Null => schema.default.as_ref().map_or(value, |default| default.value(arena)),
        _ => value,
    }
}

#[inline]
pub(crate) fn struct_datum<'a>(schema: &'a Schema, values: &'a [Value<'a>], arena: &'a Arena) -> Datum<'a> {
    Datum::new(schema, Value::Struct(arena.alloc(Struct { schema, values })))
}

/// A struct of `fields`, unless two share a name.
pub(crate) fn struct_of(fields: Vec<Field>) -> Result<Type, Error> {
    let mut names = HashSet::default();
    match fields.iter().find(|field| !names.insert(field.name.as_str())) {
        Some(Field { name, .. }) => Err(Error::record(format!(
            "the struct would have the field `{name:.64}` twice; choose another name, or first drop or rename \
             that field with ReplaceField"
        ))),
        None => Ok(Type::Struct(fields)),
    }
}

/// The field called `name`, with its index.
#[inline]
pub(crate) fn field_named<'s>(schema: &'s Schema, name: &str) -> Result<(usize, &'s Field), Error> {
    schema.fields().iter().enumerate().find(|(_, field)| field.name == name).ok_or_else(|| {
        let nearest = culvert_config::nearest(name, schema.fields().iter().map(|field| field.name.as_str()));
        let hint = nearest.map(|nearest| format!("; did you mean `{nearest:.64}`?")).unwrap_or_default();
        Error::wrong_schema(format!("the schema has no field `{name}`{hint}"))
    })
}
