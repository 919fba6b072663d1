//! Compiles a registered schema with its references.
//!
//! Confluent's parser is more lenient than `protoc`, and its converter relies on that: it gives proto3
//! fields defaults, and uses options that it does not import. So each file is parsed, cut down to what
//! bears on its values, and only then checked.

use std::collections::HashMap;

use protox::file::{File, FileResolver, GoogleFileResolver};
use protox::prost_reflect::prost_types::{
    DescriptorProto, EnumDescriptorProto, FieldDescriptorProto, FileDescriptorProto, UninterpretedOption,
};
use protox::prost_reflect::{FileDescriptor, MessageDescriptor};
use protox::{Compiler, Error};

use crate::bundled;

/// What the compiler's messages call the schema itself.
const ROOT: &str = "schema";

/// A compiled `.proto` file.
pub struct Compiled {
    file: FileDescriptor,
    /// Whether message indexes count the entry types of `map` fields. A text does not declare those.
    counts_map_entries: bool,
}

impl Compiled {
    /// `imports` pairs paths with sources. A source is text, or the base64 of a `FileDescriptorProto`.
    pub fn new<'s>(
        source: &'s str,
        imports: impl IntoIterator<Item = (&'s str, &'s str)>,
    ) -> Result<Self, String> {
        let sources = imports.into_iter().chain([(ROOT, source)]);
        let sources =
            SourceFiles(sources.map(|(path, source)| (path.to_owned(), source.to_owned())).collect());
        let mut compiler = Compiler::with_file_resolver(sources);
        // Only `Debug` tells the file and line.
        compiler.open_file(ROOT).map_err(|error| format!("{:.300}", format!("{error:?}")))?;
        let file = compiler.descriptor_pool().files().last().ok_or("it is empty")?;
        Ok(Self { file, counts_map_entries: serialized(source).is_some() })
    }

    /// The message at a path of message indexes.
    pub fn message(&self, indexes: &[usize]) -> Option<MessageDescriptor> {
        let (&first, rest) = indexes.split_first()?;
        rest.iter().try_fold(self.file.messages().nth(first)?, |parent, &index| {
            self.children(&parent).into_iter().nth(index)
        })
    }

    /// The message of that full name, with its path.
    pub fn named(&self, full_name: &str) -> Option<(MessageDescriptor, Vec<usize>)> {
        self.search(self.file.messages().collect(), full_name)
    }

    fn search(
        &self,
        siblings: Vec<MessageDescriptor>,
        full_name: &str,
    ) -> Option<(MessageDescriptor, Vec<usize>)> {
        siblings.into_iter().enumerate().find_map(|(index, message)| {
            if message.full_name() == full_name {
                return Some((message, vec![index]));
            }
            let (found, path) = self.search(self.children(&message), full_name)?;
            Some((found, [vec![index], path].concat()))
        })
    }

    fn children(&self, parent: &MessageDescriptor) -> Vec<MessageDescriptor> {
        parent.child_messages().filter(|child| self.counts_map_entries || !child.is_map_entry()).collect()
    }
}

struct SourceFiles(HashMap<String, String>);

impl FileResolver for SourceFiles {
    fn open_file(&self, path: &str) -> Result<File, Error> {
        if let Some(source) = bundled::source(path) {
            return File::from_source(path, source);
        }
        GoogleFileResolver::new().open_file(path).or_else(|not_found| {
            let source = self.0.get(path).ok_or(not_found)?;
            match serialized(source) {
                Some(bytes) => File::decode_file_descriptor_proto(bytes.as_slice()).map_err(Error::new),
                None => parse(path, source).map(File::from_file_descriptor_proto),
            }
        })
    }
}

fn serialized(source: &str) -> Option<Vec<u8>> {
    base64_simd::STANDARD.decode_to_vec(source).ok()
}

fn parse(path: &str, source: &str) -> Result<FileDescriptorProto, Error> {
    let parsed =
        File::from_source(path, source).or_else(|_| File::from_source(path, &disguise_defaults(source)))?;
    let mut file = FileDescriptorProto {
        options: None,
        service: Vec::new(),
        extension: Vec::new(),
        ..parsed.file_descriptor_proto().clone()
    };
    file.message_type.iter_mut().for_each(trim_message);
    file.enum_type.iter_mut().for_each(trim_enum);
    if source.contains("field_meta") && !file.dependency.iter().any(|path| path == bundled::META) {
        file.dependency.push(bundled::META.to_owned());
    }
    Ok(file)
}

/// Turns each `[default = …]`, which proto3 forbids, into the custom option `[(default) = …]`.
fn disguise_defaults(source: &str) -> String {
    let mut pieces = source.split("default");
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let is_option = text.trim_end().ends_with(['[', ',']) && piece.trim_start().starts_with('=');
        text.push_str(if is_option { "(default)" } else { "default" });
        text.push_str(piece);
    }
    text
}

fn trim_message(message: &mut DescriptorProto) {
    message.extension.clear();
    message.extension_range.clear();
    message.options.iter_mut().for_each(|options| options.uninterpreted_option.clear());
    message.oneof_decl.iter_mut().for_each(|oneof| oneof.options = None);
    message.field.iter_mut().for_each(trim_field);
    message.enum_type.iter_mut().for_each(trim_enum);
    message.nested_type.iter_mut().for_each(trim_message);
}

fn trim_enum(enumeration: &mut EnumDescriptorProto) {
    if let Some(options) = &mut enumeration.options {
        options.uninterpreted_option.retain(|option| name(option) == "allow_alias");
    }
    enumeration.value.iter_mut().for_each(|value| value.options = None);
}

fn trim_field(field: &mut FieldDescriptorProto) {
    let Some(options) = field.options.as_mut().map(|options| &mut options.uninterpreted_option) else {
        return;
    };
    if let Some(default) = options.iter().find(|option| name(option) == "default") {
        field.default_value = text(default);
    }
    options.retain(|option| name(option) == "confluent.field_meta");
    for option in options {
        // Otherwise a package such as `io.confluent.x` would capture the name.
        option.name[0].name_part = ".confluent.field_meta".to_owned();
    }
}

fn name(option: &UninterpretedOption) -> &str {
    option.name.first().map_or("", |part| part.name_part.trim_start_matches('.'))
}

fn text(option: &UninterpretedOption) -> Option<String> {
    (option.identifier_value.clone())
        .or(option.positive_int_value.map(|number| number.to_string()))
        .or(option.negative_int_value.map(|number| number.to_string()))
        .or(option.double_value.map(|number| number.to_string()))
        .or(option.string_value.as_deref().map(|bytes| String::from_utf8_lossy(bytes).into_owned()))
}
