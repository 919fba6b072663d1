use std::ops::Deref;

use bumpalo::Bump;

use crate::Schema;

/// One huge record must not hold its memory for ever.
const MAX_KEPT_BYTES: usize = 4 << 20;

/// The memory behind one record's values. It dereferences to a [`Bump`].
#[derive(Default)]
pub struct Arena {
    bump: Bump,
    schemas: typed_arena::Arena<Schema>,
}

impl Arena {
    /// Lends a schema for as long as the values live, whatever becomes of the cache that it is from.
    pub fn keep(&self, schema: Schema) -> &Schema {
        self.schemas.alloc(schema)
    }

    /// Frees every value, and keeps the memory for the next record.
    #[inline]
    pub fn reset(&mut self) {
        self.bump.reset();
        if self.bump.allocated_bytes() > MAX_KEPT_BYTES {
            self.bump = Bump::new();
        }
        if self.schemas.len() > 256 {
            self.schemas = typed_arena::Arena::new();
        }
    }
}

impl Deref for Arena {
    type Target = Bump;

    #[inline]
    fn deref(&self) -> &Bump {
        &self.bump
    }
}
