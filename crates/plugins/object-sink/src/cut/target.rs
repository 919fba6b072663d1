//! When an object has reached its target size.
//!
//! Most rows are encoded only once their cut has ended, so the size is foreseen from how earlier rows have shrunk.
//! That decides only where a cut ends, which a replay takes from the pin.

pub(super) struct TargetSize {
    /// 0 for none.
    bytes: u64,
    /// The largest object of the last cut that was published.
    past: Option<ObjectSize>,
    /// The largest of this cut, as far as it is encoded.
    present: Option<ObjectSize>,
    is_published: bool,
}

#[derive(Clone, Copy)]
struct ObjectSize {
    row_bytes: u64,
    stored_bytes: u64,
}

impl TargetSize {
    pub fn new(bytes: u64) -> Self {
        Self { bytes, past: None, present: None, is_published: false }
    }

    pub fn begin(&mut self) {
        let is_published = std::mem::take(&mut self.is_published);
        self.past = self.present.take().filter(|_| is_published).or(self.past);
    }

    /// Notes an object that is being written, of which the encoder may still hold much.
    pub fn note_partial(&mut self, row_bytes: u64, stored_bytes: u64) {
        if self.present.is_none_or(|largest| largest.row_bytes <= row_bytes) {
            self.present = Some(ObjectSize { row_bytes, stored_bytes });
        }
    }

    /// Notes an object that is complete.
    pub fn note_complete(&mut self, row_bytes: u64, stored_bytes: u64) {
        self.note_partial(row_bytes, stored_bytes);
        self.is_published = true;
    }

    /// With nothing to go by, rows are taken not to shrink.
    pub fn is_reached_by(&self, row_bytes: u64) -> bool {
        if self.bytes == 0 {
            return false;
        }
        let foresee = |sample: ObjectSize| {
            row_bytes as f64 * sample.stored_bytes as f64 / sample.row_bytes.max(1) as f64
        };
        // A much smaller object says little, since its header and footer weigh more.
        let past = self.past.filter(|past| self.present.is_none() || past.stored_bytes >= self.bytes / 4);
        let foreseen = [past, self.present].into_iter().flatten().map(foresee).reduce(f64::max);
        foreseen.unwrap_or(row_bytes as f64) >= self.bytes as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_size_is_foreseen_from_the_last_cut_unless_that_was_small() {
        let mut target = TargetSize::new(1000);
        assert_eq!([999, 1000].map(|rows| target.is_reached_by(rows)), [false, true]);
        for (rows, stored, enough) in [(4000, 800, 5000), (10, 100, 10_000)] {
            target.note_complete(rows, stored);
            target.begin();
            target.note_partial(2000, 200);
            assert_eq!([enough - 1, enough].map(|rows| target.is_reached_by(rows)), [false, true]);
            target.begin();
        }
        assert!(!TargetSize::new(0).is_reached_by(u64::MAX));
    }
}
