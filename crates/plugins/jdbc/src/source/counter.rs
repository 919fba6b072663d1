//! Notices that a table's ids have started again below the offset, where no poll would find their rows.

use crate::databases::{Connection, Dialect, TableFiles, TableName};
use crate::error::Result;

/// What the last poll has seen of a table's ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Counter {
    /// The highest id of any row.
    pub highest: Option<i64>,
    /// The last id that the sequence has given, if the user may ask for that.
    pub last_drawn: Option<i64>,
    pub storage: Option<TableFiles>,
}

impl Counter {
    /// Asks about the sequence of the column `id`, whose `highest` value has just been read.
    pub fn read(
        table: &TableName,
        id: &str,
        highest: Option<i64>,
        dialect: &dyn Dialect,
        db: &mut dyn Connection,
    ) -> Result<Self> {
        Ok(Self {
            highest,
            last_drawn: dialect.last_drawn_id(db, table, id)?,
            storage: dialect.storage(db, table, id)?,
        })
    }

    /// Whether the table and its sequence have both been made anew, however far the new ids have come since.
    pub fn is_renewed(self, earlier: Option<Self>) -> bool {
        let both = self.storage.zip(earlier.and_then(|earlier| earlier.storage));
        both.is_some_and(|(now, before)| now.table != before.table && now.sequence != before.sequence)
    }

    /// Rows may be deleted, and a copy of a table has ids that its sequence never gave. Neither is a restart.
    pub fn has_restarted(self, earlier: Option<Self>, offset: i64) -> bool {
        match self.last_drawn {
            Some(drawn) => {
                let has_moved =
                    earlier.and_then(|earlier| earlier.last_drawn).is_some_and(|before| before != drawn);
                drawn < offset && (has_moved || self.highest <= Some(drawn))
            }
            None => {
                self.highest <= Some(offset) && earlier.is_some_and(|earlier| earlier.highest < self.highest)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each look is the highest id and the last one drawn, at the offset 100.
    fn has_restarted(looks: [(Option<i64>, Option<i64>); 2]) -> bool {
        let [earlier, now] =
            looks.map(|(highest, last_drawn)| Counter { highest, last_drawn, storage: None });
        now.has_restarted(Some(earlier), 100)
    }

    #[test]
    fn a_restart_shows_in_the_sequence_or_else_in_new_rows() {
        assert!(has_restarted([(Some(3), Some(3)); 2]));
        assert!(has_restarted([(Some(100), Some(100)), (Some(100), Some(0))]));
        assert!(has_restarted([(None, None), (Some(1), None)]));
    }

    #[test]
    fn deleted_rows_and_copied_ids_are_none() {
        assert!(!has_restarted([(Some(100), Some(100)), (None, Some(100))]));
        assert!(!has_restarted([(Some(100), None), (Some(90), None)]));
        assert!(!has_restarted([(Some(100), Some(0)), (Some(99), Some(0))]));
    }
}
