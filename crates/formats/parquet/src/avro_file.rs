//! Avro container files, in which each row is one value.

use std::io::{self, Write};

use culvert_avro::ContainerWriter;

use crate::{Encoder, row};

impl Encoder for ContainerWriter {
    fn write(&mut self, rows: &[u8], out: &mut dyn Write) -> io::Result<()> {
        for value in row::split(rows) {
            self.append(value, out)?;
        }
        Ok(())
    }

    fn finish(self: Box<Self>, out: &mut dyn Write) -> io::Result<()> {
        self.close(out)
    }
}
