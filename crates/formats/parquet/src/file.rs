//! The kind of file that rows of one Avro schema go into.

use std::sync::Arc;

use culvert_avro::{BlockCodec, ContainerWriter};
use culvert_error::Error;

use crate::{Encoder, parquet};

pub(crate) enum File {
    Avro { schema: Arc<str>, codec: BlockCodec },
    Parquet(Arc<parquet::Plan>),
}

impl File {
    pub fn encoder(&self) -> Box<dyn Encoder> {
        match self {
            Self::Avro { schema, codec } => Box::new(ContainerWriter::new(Arc::clone(schema), *codec)),
            Self::Parquet(plan) => Box::new(parquet::ParquetWriter::new(Arc::clone(plan))),
        }
    }

    /// Fails if the file cannot hold a row with these Avro bytes.
    #[inline]
    pub fn check(&self, avro: &[u8]) -> Result<(), Error> {
        match self {
            Self::Avro { .. } => Ok(()),
            Self::Parquet(plan) => plan.check(avro),
        }
    }
}
