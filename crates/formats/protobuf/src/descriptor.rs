//! Questions that both directions ask of a descriptor.

use protox::prost_reflect::{self as proto, Cardinality, FieldDescriptor, MapKey, MessageDescriptor, Syntax};

use crate::scalar::{Scalar, WRAPPERS};

pub(crate) fn scalar(kind: &proto::Kind) -> Option<Scalar> {
    Some(match kind {
        proto::Kind::Double => Scalar::Double,
        proto::Kind::Float => Scalar::Float,
        proto::Kind::Int32 => Scalar::Int32,
        proto::Kind::Sint32 => Scalar::Sint32,
        proto::Kind::Sfixed32 => Scalar::Sfixed32,
        proto::Kind::Uint32 => Scalar::Uint32,
        proto::Kind::Fixed32 => Scalar::Fixed32,
        proto::Kind::Int64 => Scalar::Int64,
        proto::Kind::Sint64 => Scalar::Sint64,
        proto::Kind::Sfixed64 => Scalar::Sfixed64,
        proto::Kind::Uint64 => Scalar::Uint64,
        proto::Kind::Fixed64 => Scalar::Fixed64,
        proto::Kind::Bool => Scalar::Bool,
        proto::Kind::String => Scalar::String,
        proto::Kind::Bytes => Scalar::Bytes,
        proto::Kind::Message(_) | proto::Kind::Enum(_) => return None,
    })
}

/// One of the `params` in the option `confluent.field_meta`.
pub(crate) fn field_parameter(field: &FieldDescriptor, name: &str) -> Option<String> {
    let extension = field.parent_pool().get_extension_by_name("confluent.field_meta")?;
    let options = field.options();
    let (_, meta) = options.extensions().find(|(candidate, _)| candidate.number() == extension.number())?;
    let parameters = meta.as_message()?.get_field_by_name("params")?;
    parameters.as_map()?.get(&MapKey::String(name.to_owned()))?.as_str().map(str::to_owned)
}

pub(crate) fn has_optional_keyword(field: &FieldDescriptor) -> bool {
    let is_declared_so = field.parent_file().syntax() == Syntax::Proto2
        && field.cardinality() == Cardinality::Optional
        && field.containing_oneof().is_none();
    is_declared_so || field.field_descriptor_proto().proto3_optional()
}

/// Whether it is what `map` declares, or only looks like that.
pub(crate) fn is_map_entry(message: &MessageDescriptor) -> bool {
    message.name().ends_with("Entry") && has_only(message, &["key", "value"])
}

pub(crate) fn is_wrapper(message: &MessageDescriptor) -> bool {
    message.package_name() == "google.protobuf"
        && WRAPPERS.iter().any(|&(name, _)| name == message.name())
        && has_only(message, &["value"])
        && message.fields().all(|field| scalar(&field.kind()).is_some())
}

/// Whether its fields are these, each with a single value and outside any oneof.
fn has_only(message: &MessageDescriptor, names: &[&str]) -> bool {
    message.descriptor_proto().field.iter().map(|field| field.name()).eq(names.iter().copied())
        && message.fields().all(|field| field.cardinality() != Cardinality::Repeated)
        && message.oneofs().all(|oneof| oneof.is_synthetic())
}
