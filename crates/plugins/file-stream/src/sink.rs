//! Appends each value's text to a file, as a line. After a kill, the last lines may repeat.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use culvert_config::key_type::Text;
use culvert_config::{Key, keys};
use culvert_error::Error;
use culvert_plugin::{
    Footprint, ProbeReport, Rejection, Resources, Room, SinkConnector, SinkKind, SinkPlugin, SinkTask,
    StoredOffset, StoredOffsets, TransactionalSink,
};
use culvert_record::{Record, java};
use jiff::Timestamp;

keys! {
    KEYS;
    /// The file to append to. Unset, lines go to the standard output.
    FILE: Text = Key::new("file");
}

/// Apache's `FileStreamSink`.
pub static SINK: SinkPlugin = SinkPlugin {
    class: "org.apache.kafka.connect.file.FileStreamSinkConnector",
    keys: KEYS,
    configure: |file, _| Some(Arc::new(Sink { path: file.given(&FILE).map(PathBuf::from) })),
};

struct Sink {
    path: Option<PathBuf>,
}

impl SinkConnector for Sink {
    fn sample(&self, _: &str) -> String {
        self.path
            .as_ref()
            .map_or("lines to the standard output".to_owned(), |it| format!("lines to {}", it.display()))
    }

    fn task_class(&self) -> &'static str {
        "org.apache.kafka.connect.file.FileStreamSinkTask"
    }

    fn min_memory_bytes(&self) -> usize {
        0
    }

    fn probe(&self, _: &Resources, _: &[String], _: &mut ProbeReport) -> Result<(), Error> {
        let folder = self.path.as_ref().and_then(|path| path.parent()).filter(|it| *it != "" && !it.is_dir());
        folder.map_or(Ok(()), |it| Err(Error::config(format!("file: {} is not a folder", it.display()))))
    }

    fn task(self: Arc<Self>, _: Resources) -> Result<SinkKind, Error> {
        let open = |path: &PathBuf| {
            let opened = File::options().create(true).append(true).open(path);
            opened.map_err(|error| Error::config(format!("file: cannot open {}: {error}", path.display())))
        };
        let file = self.path.as_ref().map(open).transpose()?;
        Ok(SinkKind::Transactional(Box::new(Task { file, lines: String::new() })))
    }
}

struct Task {
    file: Option<File>,
    lines: String,
}

impl Task {
    fn append(&mut self) -> io::Result<()> {
        let Some(file) = &mut self.file else { return io::stdout().write_all(self.lines.as_bytes()) };
        file.write_all(self.lines.as_bytes())?;
        // A pipe or a device cannot be synced.
        if file.metadata()?.is_file() { file.sync_data() } else { Ok(()) }
    }
}

impl SinkTask for Task {
    fn reads_headers(&self) -> bool {
        false
    }

    /// Each batch is a cut, so that lines appear as they arrive.
    fn make_room(&mut self, _: Timestamp, _: Duration) -> Result<Room, Error> {
        Ok(if self.lines.is_empty() { Room::Free } else { Room::Full })
    }

    fn footprint(&self) -> Footprint {
        Footprint { buffered_bytes: self.lines.len(), spilled_bytes: 0 }
    }

    fn discard(&mut self) {
        self.lines.clear();
    }
}

/// A file has no place for offsets, and refuses no line.
impl TransactionalSink for Task {
    fn resume(&mut self, _: &[(&str, i32)], _: Duration) -> Poll<Result<StoredOffsets, Error>> {
        Poll::Ready(Ok(StoredOffsets::default()))
    }

    fn begin(&mut self) {}

    fn put(&mut self, record: &Record<'_>) -> Result<(), Error> {
        self.lines += &format!("{}\n", java::text(record.value.value));
        Ok(())
    }

    fn prepare(&mut self, _: &[(usize, StoredOffset)], _: Duration) -> Poll<Result<Vec<Rejection>, Error>> {
        Poll::Ready(Ok(Vec::new()))
    }

    fn commit(&mut self, _: Duration) -> Poll<Result<(), Error>> {
        let appended = self.append().map_err(|error| Error::config(format!("file: cannot write: {error}")));
        self.discard();
        Poll::Ready(appended)
    }
}
