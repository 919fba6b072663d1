//! Finding and reading Google's credentials files. No message here repeats a file's contents.

use std::env;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

const TOKEN_URL: &str = "https://oauth2.googleapis.com/token";
const METADATA_HOST: &str = "metadata.google.internal";
/// A credentials file has a few kilobytes.
const MAX_FILE_BYTES: u64 = 1 << 20;

/// Who makes the requests.
pub enum GcsCredentials {
    /// Nobody. No credentials are looked for.
    Anonymous,
    /// A credentials file. It is read again for each token, so that a new key is noticed.
    File(PathBuf),
    /// The text of a credentials file.
    Json(SecretString),
    /// Google's default chain: the file in `GOOGLE_APPLICATION_CREDENTIALS`, gcloud's login, or the metadata server.
    Default,
}

/// What a token is got with.
pub(super) enum Identity {
    /// The text of a service account's key file.
    ServiceAccount(SecretString),
    /// What `gcloud auth application-default login` saves.
    User(UserLogin),
    /// The service account of the machine or the pod, from the metadata server at this host.
    Instance(String),
}

pub(super) struct UserLogin {
    pub token_url: String,
    pub client_id: String,
    pub client_secret: SecretString,
    pub refresh_token: SecretString,
}

impl GcsCredentials {
    /// Says what is wrong with a configured file or text, without a request.
    pub fn check(&self) -> Result<(), String> {
        match self {
            Self::Anonymous | Self::Default => Ok(()),
            Self::File(_) | Self::Json(_) => self.identity().map(drop),
        }
    }

    pub(super) fn identity(&self) -> Result<Identity, String> {
        match self {
            Self::Anonymous => Err("there are no credentials".to_owned()),
            Self::File(path) => read_file(path),
            Self::Json(text) => parse(text.expose_secret()),
            Self::Default => default_identity(),
        }
    }
}

fn default_identity() -> Result<Identity, String> {
    let variable = |name: &str| env::var(name).ok().filter(|value| !value.is_empty());
    if let Some(path) = variable("GOOGLE_APPLICATION_CREDENTIALS") {
        return read_file(Path::new(&path))
            .map_err(|problem| format!("GOOGLE_APPLICATION_CREDENTIALS: {problem}"));
    }
    let gcloud = variable("CLOUDSDK_CONFIG").or_else(|| Some(variable("HOME")? + "/.config/gcloud"));
    let login = gcloud.map(|folder| Path::new(&folder).join("application_default_credentials.json"));
    if let Some(login) = login.filter(|login| login.exists()) {
        return read_file(&login).map_err(|problem| format!("gcloud's login: {problem}"));
    }
    if variable("NO_GCE_CHECK").is_some_and(|value| value.eq_ignore_ascii_case("true")) {
        return Err("found no credentials file, and NO_GCE_CHECK rules out the metadata server".to_owned());
    }
    Ok(Identity::Instance(variable("GCE_METADATA_HOST").unwrap_or_else(|| METADATA_HOST.to_owned())))
}

/// The path is kept out of the messages, since a key's text is easily put in its place.
fn read_file(path: &Path) -> Result<Identity, String> {
    let mut text = String::new();
    match File::open(path).and_then(|file| file.take(MAX_FILE_BYTES).read_to_string(&mut text)) {
        Ok(_) => parse(&text),
        Err(cause) => Err(format!("cannot read the credentials file: {cause}")),
    }
}

fn parse(text: &str) -> Result<Identity, String> {
    let file: Value = serde_json::from_str(text).map_err(|cause| {
        format!("the credentials are not JSON, from line {} and column {} on", cause.line(), cause.column())
    })?;
    let field = |name: &str| file[name].as_str().ok_or_else(|| format!("the credentials have no `{name}`"));
    match field("type")? {
        "service_account" => {
            for name in ["client_email", "private_key_id", "private_key"] {
                field(name)?;
            }
            Ok(Identity::ServiceAccount(text.into()))
        }
        "authorized_user" => Ok(Identity::User(UserLogin {
            token_url: field("token_uri").unwrap_or(TOKEN_URL).to_owned(),
            client_id: field("client_id")?.to_owned(),
            client_secret: field("client_secret")?.into(),
            refresh_token: field("refresh_token")?.into(),
        })),
        _ => Err("only credentials of the types `service_account` and `authorized_user` are supported, and no external \
                  account or impersonation; use a service account's key, or the identity of the machine or the pod"
            .to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bad_credentials_are_explained_and_not_repeated() {
        for (text, expected) in [
            ("hunter2", "not JSON"),
            (r#"["hunter2"]"#, "no `type`"),
            (r#"{"type": "service_account", "private_key": "hunter2"}"#, "no `client_email`"),
            (
                r#"{"type": "authorized_user", "client_id": "hunter2", "client_secret": 7}"#,
                "no `client_secret`",
            ),
            (r#"{"type": "external_account", "audience": "hunter2"}"#, "no external account"),
        ] {
            let problem = GcsCredentials::Json(text.into()).check().unwrap_err();
            assert!(problem.contains(expected) && !problem.contains("hunter2"), "{problem}");
        }
        let problem = GcsCredentials::File("hunter2".into()).check().unwrap_err();
        assert!(problem.contains("cannot read") && !problem.contains("hunter2"), "{problem}");
    }
}
