//! `culvert demo`: the real worker and sink, between a broker in this process and a folder.

mod orders;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow, bail};
use culvert_config::Finding;
use culvert_kafka::MockBroker;
use culvert_worker::Loaded;
use jiff::Timestamp;
use tokio::runtime::Handle;
use url::Url;
use walkdir::WalkDir;

use crate::Status;
use crate::run::start_worker;
use crate::worker_config::load_files;

const PARTITIONS: i32 = 2;
const TIMEOUT: Duration = Duration::from_secs(60);

/// Each run has a bucket of its own in `folder`, so that nothing is overwritten but the two config files.
pub fn demo(folder: &Path, runtime: &Handle) -> anyhow::Result<Status> {
    let bucket_name = Timestamp::now().strftime("demo-%Y%m%d-%H%M%S-%3f").to_string();
    let bucket = folder.join(&bucket_name);
    fs::create_dir_all(&bucket).with_context(|| format!("cannot create {}", bucket.display()))?;
    let endpoint =
        Url::from_file_path(folder.canonicalize()?).map_err(|()| anyhow!("the folder has no URL"))?;

    let broker = MockBroker::with_topic(orders::TOPIC, PARTITIONS)?;
    let (address, topic) = (broker.address(), orders::TOPIC);
    let worker = format!(include_str!("worker.properties"), address = address);
    let sink =
        format!(include_str!("s3.properties"), topic = topic, endpoint = endpoint, bucket = bucket_name);
    let worker_file = save_and_show(folder.join("worker.properties"), &worker)?;
    let sink_file = save_and_show(folder.join("s3.properties"), &sink)?;
    let Loaded { plan, findings, .. } = load_files(&worker_file, &sink_file);
    if let Some(error) = findings.into_iter().find(Finding::is_error) {
        bail!(error);
    }
    let plan = plan.context("the worker file has an error")?;

    writeln!(
        io::stdout(),
        "Sending {} orders to the topic `{topic}`, and running the sink...\n",
        orders::COUNT
    )?;
    orders::send(&address)?;
    let worker = start_worker(plan, None, runtime)?;
    let objects = await_objects(&bucket)?;
    worker.stopper().stop();
    let status = worker.wait().into();
    show(&objects)?;
    Ok(status)
}

struct Object {
    path: PathBuf,
    text: String,
}

fn save_and_show(path: PathBuf, text: &str) -> anyhow::Result<PathBuf> {
    fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
    writeln!(io::stdout(), "# {}\n{text}", path.display())?;
    Ok(path)
}

fn await_objects(bucket: &Path) -> anyhow::Result<Vec<Object>> {
    let started = Instant::now();
    while started.elapsed() < TIMEOUT {
        let objects = read_objects(bucket)?;
        if objects.iter().map(|object| object.text.lines().count()).sum::<usize>() >= orders::COUNT {
            return Ok(objects);
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    bail!("the orders did not all reach {}", bucket.display())
}

fn read_objects(bucket: &Path) -> io::Result<Vec<Object>> {
    let mut objects = Vec::new();
    for entry in WalkDir::new(bucket).sort_by_file_name() {
        let path = entry?.into_path();
        if path.is_file() {
            objects.push(Object { text: fs::read_to_string(&path)?, path });
        }
    }
    Ok(objects)
}

fn show(objects: &[Object]) -> io::Result<()> {
    let mut out = io::stdout();
    for Object { path, text } in objects {
        writeln!(out, "{:>6} records  {}", text.lines().count(), path.display())?;
    }
    writeln!(out, "\nThe first of them begins:")?;
    let lines = objects.iter().flat_map(|object| object.text.lines());
    lines.take(3).try_for_each(|line| writeln!(out, "{line}"))
}
