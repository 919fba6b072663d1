//! Plans for schemaless maps. Java builds a new `HashMap` each time, and its size decides the order.

use bumpalo::Bump;
use culvert_error::Error;
use culvert_record::Value;
use culvert_record::java::{self, DEFAULT_CAPACITY, Entry};

use super::in_field;

const ABSENT: Entry<'static> = (Value::Null, Value::Null);

/// One entry of the output.
#[derive(Clone)]
pub(crate) struct Slot<E> {
    /// The entry of the input that gives the value, which is otherwise null.
    pub from: Option<usize>,
    /// The name, unless it is that of the input's entry.
    name: Option<Box<str>>,
    edit: Option<E>,
}

/// The entries of an output, in the order in which Java inserts them. A name's last entry wins.
pub(crate) struct MapDraft<'e, E> {
    input: &'e [Entry<'e>],
    slots: Vec<Slot<E>>,
    capacity: usize,
}

impl<'e, E: Copy> MapDraft<'e, E> {
    /// An empty map, as `new HashMap<>(capacity)` makes it.
    pub fn new(input: &'e [Entry<'e>], capacity: usize) -> Self {
        Self { input, slots: Vec::new(), capacity }
    }

    /// A copy of `input`, in a table of the size that Java 17 chooses. From 19 on, the table is half as
    /// large for 3, 6, 12, 24… entries.
    pub fn copy_of(input: &'e [Entry<'e>]) -> Self {
        let capacity = if input.is_empty() { DEFAULT_CAPACITY } else { input.len() * 4 / 3 + 1 };
        let mut draft = Self::new(input, capacity);
        for index in 0..input.len() {
            draft.carry(index, None);
        }
        draft
    }

    /// Adds an entry of the input, perhaps under a new name.
    pub fn carry(&mut self, index: usize, name: Option<&str>) {
        self.slots.push(Slot { from: Some(index), name: name.map(Box::from), edit: None });
    }

    /// Adds the input's value under `name`, or null if it has none.
    pub fn put(&mut self, name: &str, edit: Option<E>) {
        let from = entry_named(self.input, name);
        self.slots.push(Slot { from, name: from.is_none().then(|| name.into()), edit });
    }

    /// The entries in the order in which Java would iterate them.
    pub fn finish(self) -> Vec<Slot<E>> {
        let bump = Bump::new();
        let names: Vec<_> = self.slots.iter().map(|slot| slot.entry(self.input, &bump)).collect();
        let order = java::iteration_order(&names, self.capacity, &bump);
        order.iter().map(|&index| self.slots[index].clone()).collect()
    }
}

impl<E> Slot<E> {
    fn entry<'a>(&self, input: &[Entry<'a>], bump: &'a Bump) -> Entry<'a> {
        let entry = self.from.map_or(ABSENT, |index| input[index]);
        self.name.as_deref().map_or(entry, |name| (Value::String(bump.alloc_str(name)), entry.1))
    }
}

/// A map's slots, parted so that the many that only carry an entry over cost no more than a copy.
#[derive(Clone)]
pub(super) struct MapPlan<E> {
    sources: Vec<Option<usize>>,
    names: Vec<(usize, Box<str>)>,
    edits: Vec<(usize, E)>,
}

impl<E: Copy> MapPlan<E> {
    pub fn new(slots: &[Slot<E>]) -> Self {
        let numbered = || slots.iter().enumerate();
        Self {
            sources: slots.iter().map(|slot| slot.from).collect(),
            names: numbered().filter_map(|(index, slot)| Some((index, slot.name.clone()?))).collect(),
            edits: numbered().filter_map(|(index, slot)| Some((index, slot.edit?))).collect(),
        }
    }

    #[inline]
    pub fn build<'a>(
        &self,
        input: &[Entry<'a>],
        bump: &'a Bump,
        mut edit: impl FnMut(E, Value<'a>) -> Result<Value<'a>, Error>,
    ) -> Result<&'a [Entry<'a>], Error> {
        let source = |index: usize| *self.sources[index].map_or(&ABSENT, |from| &input[from]);
        let entries = bump.alloc_slice_fill_with(self.sources.len(), source);
        for (index, name) in &self.names {
            entries[*index].0 = Value::String(bump.alloc_str(name));
        }
        for &(index, wanted) in &self.edits {
            let (name, value) = &mut entries[index];
            *value = edit(wanted, *value).map_err(|error| in_field(error, *name))?;
        }
        Ok(entries)
    }
}

/// The index of the entry called `name`.
#[inline]
pub(crate) fn entry_named(entries: &[Entry<'_>], name: &str) -> Option<usize> {
    entries.iter().position(|(key, _)| matches!(key, Value::String(key) if *key == name))
}

/// A setting's items as a Java hash table of this capacity yields them, since Java inserts them in that order.
pub(crate) fn in_hash_order<T: Clone>(items: &[T], capacity: usize, name: impl Fn(&T) -> &str) -> Vec<T> {
    let names: Vec<_> = items.iter().map(|item| (Value::String(name(item)), Value::Null)).collect();
    java::iteration_order(&names, capacity, &Bump::new()).iter().map(|&index| items[index].clone()).collect()
}
