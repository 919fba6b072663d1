//! An object's text without its values.

use culvert_record::java::{self, DEFAULT_CAPACITY};
use culvert_record::{Datum, Value};

use super::span::PaddedText;
use crate::scanner::Scanner;
use crate::writer::write;

/// With the number of templates, these bound the memory.
const MAX_MEMBERS: usize = 256;
const MAX_LEAD_BYTES: usize = 160;

/// An object fits if it has the same text around its values, white space included.
pub(super) struct Template {
    /// The text before each value, from the opening brace or the end of the last value.
    pub leads: Vec<PaddedText>,
    /// In Java's order: each name as Java writes it, and the index of its value. A repeated name is here once.
    pub members: Vec<(PaddedText, usize)>,
}

impl Template {
    /// That of the object that `scanner` is at, unless it is empty, too large or faulty.
    #[cold]
    pub fn of(mut scanner: Scanner<'_>) -> Option<Self> {
        let (mut leads, mut names) = (Vec::new(), Vec::new());
        let mut lead_start = scanner.rest();
        let read = scanner.members(|scanner, name| {
            scanner.peek();
            leads.push(&lead_start[..lead_start.len() - scanner.rest().len()]);
            names.push((name, Value::Null));
            scanner.skip()?;
            lead_start = scanner.rest();
            Ok(())
        });
        let is_small = leads.len() <= MAX_MEMBERS && leads.iter().all(|lead| lead.len() <= MAX_LEAD_BYTES);
        if read.is_err() || leads.is_empty() || !is_small {
            return None;
        }
        let mut members = Vec::new();
        for &index in java::iteration_order(&names, DEFAULT_CAPACITY, scanner.arena) {
            let mut name = Vec::new();
            write(&mut name, Datum::schemaless(names[index].0)).ok()?;
            members.push((PaddedText::new(&name), index));
        }
        Some(Self { leads: leads.into_iter().map(PaddedText::new).collect(), members })
    }
}
