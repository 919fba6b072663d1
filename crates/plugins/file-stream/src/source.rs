//! Follows a file as it grows, and sends each line as a string.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::FileExt;
use std::sync::mpsc::{Receiver, sync_channel};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::Duration;

use culvert_config::key_type::{Ignored, Text};
use culvert_config::{Key, keys};
use culvert_error::Error;
use culvert_plugin::{
    Emitter, Halt, Outages, ProbeReport, SourceConnector, SourceContext, SourcePlugin, SourceTask, ValueKind,
};
use culvert_record::{Arena, Datum, Definition, Record, Schema, Type, Value};
use serde_json::{Value as Json, json};

use crate::lines::first_line;

const CHUNK_BYTES: usize = 256 << 10;
const MAX_LINE_BYTES: usize = 16 << 20;
const POLL_INTERVAL: Duration = Duration::from_millis(250);
const THE_FILE: &str = "the file";

keys! {
    KEYS;
    /// The file to follow. Unset, lines come from the standard input.
    FILE: Text = Key::new("file");
    /// The topic that gets the lines.
    TOPIC: Text = Key::new("topic").required();
    /// Lines are read 256 KiB at a time.
    BATCH_SIZE: Ignored = Key::new("batch.size");
}

/// Apache's `FileStreamSource`.
pub static SOURCE: SourcePlugin = SourcePlugin {
    class: "org.apache.kafka.connect.file.FileStreamSourceConnector",
    keys: KEYS,
    configure: |file, _| {
        let (path, topic) = (file.given(&FILE).map(str::to_owned), file.given(&TOPIC)?.to_owned());
        Some(Arc::new(Source { path, topic, schema: Definition::new(Type::String).into() }))
    },
};

struct Source {
    path: Option<String>,
    topic: String,
    schema: Schema,
}

impl Source {
    fn name(&self) -> &str {
        self.path.as_deref().unwrap_or("the standard input")
    }
}

impl SourceConnector for Source {
    fn summary(&self) -> String {
        format!("the lines of {} into the topic {}", self.name(), self.topic)
    }

    fn value_kind(&self) -> ValueKind {
        ValueKind::Scalar(Type::String)
    }

    fn max_tasks(&self) -> usize {
        1
    }

    fn task_class(&self) -> &'static str {
        "org.apache.kafka.connect.file.FileStreamSourceTask"
    }

    fn has_offsets(&self) -> bool {
        self.path.is_some()
    }

    fn check_offset(&self, partition: &Json, offset: &Json) -> Result<(), String> {
        let form = r#"write the partition as {"filename": "…"}, and the offset as {"position": 0} or more"#;
        (partition["filename"].is_string() && offset["position"].is_u64())
            .then_some(())
            .ok_or(form.to_owned())
    }

    fn probe(&self, report: &mut ProbeReport) -> Result<(), Error> {
        let problem = self.path.as_ref().and_then(|path| File::open(path).err());
        let warning = problem.map(|error| format!("file: cannot read {}: {error}", self.name()));
        report.warnings.extend(warning);
        Ok(())
    }

    fn task(self: Arc<Self>, share: SourceContext) -> Box<dyn SourceTask> {
        let partition = json!({"filename": self.path});
        let position = share.offsets.get(&partition).and_then(|it| it["position"].as_u64()).unwrap_or(0);
        Box::new(Task { source: self, partition, position, unsent: Vec::new(), outages: share.outages })
    }
}

struct Task {
    source: Arc<Source>,
    partition: Json,
    /// In bytes, as Java reads it back. Java itself counts characters, and so repeats text that is not ASCII.
    position: u64,
    /// What follows `position`.
    unsent: Vec<u8>,
    outages: Outages,
}

impl SourceTask for Task {
    fn poll(&mut self, emitter: &mut dyn Emitter) -> Result<Duration, Halt> {
        let read = match self.source.path.clone() {
            Some(path) => self.read_file(&path),
            None => Ok(next_input()),
        };
        let chunk = match read {
            Ok(chunk) => chunk,
            Err(error) if error.kind() == ErrorKind::NotFound => {
                self.outages.report(THE_FILE, format_args!("{} does not exist", self.source.name()));
                return Ok(POLL_INTERVAL);
            }
            Err(error) => {
                return Err(
                    Error::config(format!("file: cannot read {}: {error}", self.source.name())).into()
                );
            }
        };
        self.outages.clear(THE_FILE);
        self.unsent.extend(&chunk);
        let start = self.position;
        let outcome = self.send_lines(emitter);
        if self.position > start && self.source.has_offsets() {
            emitter.advance(&self.partition, json!({"position": self.position}));
        }
        self.unsent.drain(..(self.position - start) as usize);
        outcome.map(|()| if chunk.is_empty() { POLL_INTERVAL } else { Duration::ZERO })
    }
}

impl Task {
    fn read_file(&mut self, path: &str) -> io::Result<Vec<u8>> {
        let file = File::open(path)?;
        let length = file.metadata()?.len();
        if length < self.position + self.unsent.len() as u64 {
            tracing::warn!("{path} has become shorter, and is read again from its start");
            self.position = 0;
            self.unsent.clear();
        }
        let next = self.position + self.unsent.len() as u64;
        let mut chunk = vec![0; (length - next).min(CHUNK_BYTES as u64) as usize];
        let count = file.read_at(&mut chunk, next)?;
        chunk.truncate(count);
        Ok(chunk)
    }

    fn send_lines(&mut self, emitter: &mut dyn Emitter) -> Result<(), Halt> {
        let (source, mut arena, mut rest) = (&self.source, Arena::default(), &self.unsent[..]);
        while let Some((line, length)) = first_line(rest) {
            let text = String::from_utf8_lossy(line);
            let record = Record::unsent(&source.topic, Datum::new(&source.schema, Value::String(&text)));
            emitter.send(record, &arena, &|| format!("{}, byte {}", source.name(), self.position))?;
            arena.reset();
            self.position += length as u64;
            rest = &rest[length..];
        }
        if rest.len() > MAX_LINE_BYTES {
            let cause =
                format!("{}: the line at byte {} is longer than 16 MiB", source.name(), self.position);
            return Err(Error::config(cause).into());
        }
        Ok(())
    }
}

/// What has arrived on the standard input. A thread reads it, since a task must not block.
fn next_input() -> Vec<u8> {
    static INPUT: LazyLock<Mutex<Receiver<Vec<u8>>>> = LazyLock::new(|| {
        let (chunks, input) = sync_channel(1);
        std::thread::spawn(move || {
            let mut buffer = vec![0; CHUNK_BYTES];
            while let Ok(count @ 1..) = io::stdin().read(&mut buffer) {
                _ = chunks.send(buffer[..count].to_vec());
            }
        });
        Mutex::new(input)
    });
    INPUT
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .recv_timeout(Duration::from_millis(10))
        .unwrap_or_default()
}
