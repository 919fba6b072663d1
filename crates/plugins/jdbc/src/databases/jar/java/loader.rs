//! Finds the driver that takes a URL, among some jars.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use jni::objects::{Global, JObjectArray, JString};
use jni::{Env, jni_sig};

use super::bindings::{Driver, File, System, Url, UrlClassLoader};
use super::exception::{JavaError, JavaResult};
use super::session::Closer;
use super::text;
use super::vm::{self, with_env};

/// Where a jar names its drivers. `ServiceLoader` would read it, but refuses a caller that is not Java.
const SERVICE_FILE: &str = "META-INF/services/java.sql.Driver";

type ClassLoader = Arc<Global<UrlClassLoader<'static>>>;

/// By their jars. Connectors share them, so that a driver is compiled once, and its native library loaded once.
static CLASS_LOADERS: Mutex<BTreeMap<Vec<PathBuf>, ClassLoader>> = Mutex::new(BTreeMap::new());

pub struct LoadedDriver {
    pub(super) driver: Global<Driver<'static>>,
    pub(super) class_loader: ClassLoader,
    /// Its class, its jar and Java's version.
    pub description: String,
}

impl LoadedDriver {
    /// Starts the JVM, and gives the first driver in `jars` that takes `url`. `passed_over` gets a line for each other.
    pub fn find(jars: &[PathBuf], url: &str, passed_over: &mut Vec<String>) -> JavaResult<Option<Self>> {
        vm::start().map_err(JavaError::new)?;
        with_env(|env| {
            let class_loader = class_loader(env, jars)?;
            for (class, jar) in declared_drivers(env, &class_loader)? {
                let loaded = env.with_local_frame(16, |env| driver_for(env, &class_loader, &class, url));
                match loaded.map_err(|error| JavaError::catch(env, error)) {
                    Ok(Some(driver)) => {
                        let description = format!("{class} from {jar}, on Java {}", java_version(env)?);
                        return Ok(Some(Self { driver, class_loader, description }));
                    }
                    Ok(None) => passed_over.push(class),
                    Err(error) => passed_over.push(format!("{class}, which fails with {}", error.message)),
                }
            }
            Ok(None)
        })
    }
}

fn class_loader(env: &mut Env<'_>, jars: &[PathBuf]) -> JavaResult<ClassLoader> {
    let mut known = CLASS_LOADERS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(class_loader) = known.get(jars) {
        return Ok(class_loader.clone());
    }
    let urls = JObjectArray::<Url>::new(env, jars.len(), Url::null())?;
    for (index, jar) in jars.iter().enumerate() {
        env.with_local_frame(8, |env| {
            let path = JString::new(env, jar.to_string_lossy())?;
            let url = File::new(env, &path)?.uri(env)?.url(env)?;
            urls.set_element(env, index, &url)
        })?;
    }
    let class_loader = UrlClassLoader::new(env, &urls)?;
    let class_loader = Arc::new(env.new_global_ref(class_loader)?);
    known.insert(jars.to_vec(), class_loader.clone());
    Ok(class_loader)
}

/// The class of each, with its jar.
fn declared_drivers(
    env: &mut Env<'_>,
    class_loader: &UrlClassLoader<'_>,
) -> JavaResult<Vec<(String, String)>> {
    let name = JString::new(env, SERVICE_FILE)?;
    let files = class_loader.find_resources(env, &name)?;
    let mut drivers = Vec::new();
    while files.has_more_elements(env)? {
        let file = files.next_element(env)?;
        let file = env.cast_local::<Url>(file)?;
        let path = file.get_path(env)?;
        let path = text::lossy(env, &path)?;
        let jar = path.trim_start_matches("file:").trim_end_matches(SERVICE_FILE).trim_end_matches("!/");
        for line in read_text(env, &file)?.lines() {
            let class = line.split('#').next().unwrap_or_default().trim();
            if !class.is_empty() {
                drivers.push((class.to_owned(), jar.to_owned()));
            }
        }
    }
    Ok(drivers)
}

fn read_text(env: &mut Env<'_>, file: &Url<'_>) -> JavaResult<String> {
    let stream = file.open_stream(env)?;
    let _closer = Closer::new(env, &stream)?;
    let mut bytes = Vec::new();
    while let Ok(byte) = u8::try_from(stream.read(env)?) {
        bytes.push(byte);
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn driver_for(
    env: &mut Env<'_>,
    class_loader: &UrlClassLoader<'_>,
    class: &str,
    url: &str,
) -> JavaResult<Option<Global<Driver<'static>>>> {
    let name = JString::new(env, class)?;
    let class = class_loader.load_class(env, &name)?;
    let driver = env.new_object(&class, jni_sig!("()V"), &[])?;
    let driver = env.cast_local::<Driver>(driver)?;
    let url = JString::new(env, url)?;
    if driver.accepts_url(env, &url)? { Ok(Some(env.new_global_ref(driver)?)) } else { Ok(None) }
}

fn java_version(env: &mut Env<'_>) -> JavaResult<String> {
    let name = JString::new(env, "java.version")?;
    let version = System::get_property(env, &name)?;
    text::lossy(env, &version)
}
