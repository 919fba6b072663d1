//! Basic authentication, set up as for Connect's extension: a JAAS file names a file of users and passwords.

use std::path::Path;

use culvert_config::{Config, Jaas, Section, Settings, class_matches, load_properties, read_text};
use subtle::ConstantTimeEq;

use crate::keys;

const EXTENSION: &str = "org.apache.kafka.connect.rest.basic.auth.extension.BasicAuthSecurityRestExtension";
const MODULE: &str = "org.apache.kafka.connect.rest.basic.auth.extension.PropertyFileLoginModule";
const JAAS_OPTION: &str = "-Djava.security.auth.login.config=";

/// Each user with a password.
pub(crate) struct Accounts(Settings);

impl Accounts {
    /// `None` if no password is to be asked for, or after an error.
    pub fn read(file: &Section<'_>) -> Option<Self> {
        let classes = file.get(&keys::EXTENSIONS);
        if let Some(other) = classes.iter().find(|written| !class_matches(EXTENSION, written)) {
            file.error(&keys::EXTENSIONS, format_args!("`{other}` is not supported; only {EXTENSION} is"));
            return None;
        }
        if classes.is_empty() {
            if file.is_given(&keys::JAAS_FILE) {
                file.error(&keys::JAAS_FILE, format_args!("set `{}={EXTENSION}` too", keys::EXTENSIONS.name));
            }
            return None;
        }
        let options = std::env::var("KAFKA_OPTS").unwrap_or_default();
        let from_options =
            || options.split_whitespace().filter_map(|option| option.strip_prefix(JAAS_OPTION)).next_back();
        let accounts = match file.given(&keys::JAAS_FILE).or_else(from_options) {
            Some(path) => {
                Self::load(path.trim_start_matches('='), file).map_err(|cause| format!("{path}: {cause}"))
            }
            None => Err(format!("name the JAAS file in `{}`, or in KAFKA_OPTS", keys::JAAS_FILE.name)),
        };
        accounts.map_err(|cause| file.error(&keys::EXTENSIONS, cause)).ok()
    }

    /// Whether the value of an `Authorization` header is that of a user.
    pub fn admit(&self, authorization: &str) -> bool {
        let check = || {
            let (scheme, encoded) = authorization.split_once(' ')?;
            let decoded = base64_simd::forgiving_decode_to_vec(encoded.as_bytes()).ok()?;
            let (user, password) = str::from_utf8(&decoded).ok()?.split_once(':')?;
            let expected = self
                .0
                .get(user)
                .filter(|expected| scheme.eq_ignore_ascii_case("basic") && !expected.is_empty())?;
            Some(bool::from(expected.trim().as_bytes().ct_eq(password.trim().as_bytes())))
        };
        check().unwrap_or_default()
    }

    fn load(jaas_path: &str, file: &Section<'_>) -> Result<Self, String> {
        let text =
            read_text(Path::new(jaas_path)).map_err(|error| format!("cannot read the file: {error}"))?;
        let jaas = Jaas::from_file(&text, "KafkaConnect")?;
        let path = jaas.option("file").filter(|_| jaas.module == MODULE);
        let path =
            path.ok_or_else(|| format!("the only login module is {MODULE}, with its option `file`"))?;
        let users = load_properties(Path::new(path)).map_err(|finding| finding.to_string())?;
        let config = Config::new(users.clone());
        config.root().claim_all();
        // Quotes or another encoding would lock a user out, with no word of why.
        for finding in config.finish() {
            file.report(finding.severity, keys::EXTENSIONS.name, finding);
        }
        // Java lets everyone in if the file is empty.
        let has_user = users.iter().any(|(_, password)| !password.is_empty());
        has_user
            .then_some(Self(users))
            .ok_or_else(|| format!("{path} has no line of the form `user: password`"))
    }
}
