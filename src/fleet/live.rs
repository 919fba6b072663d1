//! The connectors of a running Connect. It gets one `GET`, and nothing else.

use std::env;
use std::path::Path;
use std::time::Duration;

use clap::Args;
use culvert_auth::http::{ExchangeError, exchange};
use culvert_auth::{HttpClientTls, read_store};
use culvert_config::Finding;
use reqwest::blocking::Client;
use reqwest::redirect::Policy;
use reqwest::{StatusCode, Url};
use serde_json::{Map, Value};

use super::{Fleet, documents};

const TIMEOUT: Duration = Duration::from_secs(60);
const PASSWORD_VARIABLE: &str = "CULVERT_PASSWORD";
const TRUSTSTORE_VARIABLE: &str = "CULVERT_TRUSTSTORE_PASSWORD";
const KEYSTORE_VARIABLE: &str = "CULVERT_KEYSTORE_PASSWORD";

/// How to get into a running Connect.
#[derive(Args)]
#[command(next_help_heading = "A running Connect")]
pub struct Access {
    /// The user for basic authentication, whose password is in CULVERT_PASSWORD
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// The authorities to trust, as PEM, PKCS12 or JKS; a password is in CULVERT_TRUSTSTORE_PASSWORD
    #[arg(long, value_name = "FILE")]
    truststore: Option<String>,
    /// A client's key and certificate, likewise; a password is in CULVERT_KEYSTORE_PASSWORD
    #[arg(long, value_name = "FILE")]
    keystore: Option<String>,
}

/// The argument, if it is a URL and no path.
pub fn as_url(argument: &Path) -> Option<&str> {
    argument.to_str().filter(|text| text.contains("://"))
}

impl Fleet {
    /// Adds the connectors of the Connect at `url`. No error repeats the URL's login.
    pub fn fetch(&mut self, url: &str, access: &Access) -> Result<(), Finding> {
        let url = connectors_url(url).map_err(|problem| Finding::in_file("the URL", problem))?;
        let origin = url.origin().ascii_serialization() + url.path().trim_end_matches("/connectors");
        let found = access.get(url).and_then(|reply| documents::from_reply(&origin, reply));
        self.extend(found.map_err(|problem| Finding::in_file(&origin, problem))?);
        Ok(())
    }
}

/// Takes the API's root, or its `/connectors`.
fn connectors_url(text: &str) -> Result<Url, &'static str> {
    const MALFORMED: &str = "write it as http://host:8083 or https://…, and give a login with --user";
    let mut url = Url::parse(text).map_err(|_| MALFORMED)?;
    // An `@` after the host ends a password that was not escaped, whose start has been taken for the port.
    let has_stray_login = url[url::Position::BeforePath..].contains('@');
    if has_stray_login || !matches!(url.scheme(), "http" | "https") {
        return Err(MALFORMED);
    }
    let root = url.path().trim_end_matches('/').trim_end_matches("/connectors");
    url.set_path(&format!("{root}/connectors"));
    // With `expand=status` too, Java would leave out a connector that has no status yet.
    url.set_query(Some("expand=info"));
    Ok(url)
}

impl Access {
    fn get(&self, url: Url) -> Result<Map<String, Value>, String> {
        let builder = Client::builder().timeout(TIMEOUT).redirect(Policy::none());
        let client = self.tls(url.scheme() == "https")?.apply(builder).build();
        let client = client.map_err(|error| culvert_error::describe(&error))?;
        let mut request = client.get(url);
        if let Some(user) = &self.user {
            // As for curl, the password may also follow a colon.
            let (user, password) = match user.split_once(':') {
                Some((user, password)) => (user, password.to_owned()),
                None => (
                    &**user,
                    env::var(PASSWORD_VARIABLE).map_err(|_| format!("--user needs {PASSWORD_VARIABLE}"))?,
                ),
            };
            request = request.basic_auth(user, Some(password));
        }
        let (status, body) = exchange(request).map_err(|error| match error {
            ExchangeError::TlsRefused(cause) => {
                format!("TLS failed: {cause}; see --truststore and --keystore")
            }
            other => format!("cannot reach Connect: {other}"),
        })?;
        match (status, body) {
            (StatusCode::OK, Value::Object(reply)) => Ok(reply),
            (StatusCode::OK, Value::Array(_)) => {
                Err("this Connect is older than 2.3; save each `/connectors/<name>` in a folder".to_owned())
            }
            (StatusCode::OK, _) => {
                Err("the reply is not Connect's JSON, or is larger than 16 MiB".to_owned())
            }
            (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN, _) => {
                Err(format!("it answers {status}; give a login with --user and {PASSWORD_VARIABLE}"))
            }
            _ => Err(format!("it answers {status}; is this the URL of Connect's REST API?")),
        }
    }

    fn tls(&self, is_used: bool) -> Result<HttpClientTls, String> {
        let open = |path: &str, variable| {
            let password = env::var(variable).unwrap_or_default();
            read_store(path, &password, &password)
                .map_err(|cause| format!("{cause}; any password is in {variable}"))
        };
        let mut tls = HttpClientTls {
            is_used,
            roots: None,
            identity: None,
            checks_host_name: true,
            versions: Vec::new(),
        };
        if let Some(path) = &self.truststore {
            let roots = open(path, TRUSTSTORE_VARIABLE)?.http_roots().filter(|roots| !roots.is_empty());
            tls.roots = Some(roots.ok_or_else(|| format!("`{path}` holds no certificate"))?);
        }
        if let Some(path) = &self.keystore {
            let identity = open(path, KEYSTORE_VARIABLE)?.http_identity();
            let problem =
                || format!("`{path}` must hold a certificate and its key, which in PEM is not encrypted");
            tls.identity = Some(identity.ok_or_else(problem)?);
        }
        Ok(tls)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_may_end_as_it_was_copied() {
        for end in ["", "/", "/connectors", "/connectors/?expand=status"] {
            let url = connectors_url(&format!("https://host:8083/team{end}")).unwrap();
            assert_eq!(url.as_str(), "https://host:8083/team/connectors?expand=info");
        }
    }

    #[test]
    fn a_password_that_was_not_escaped_is_not_taken_for_an_address() {
        for text in [
            "http://ann:12/secret@host",
            "http://ann:12#secret@host",
            "http://ann:se/cret@host",
            "ftp://host",
        ] {
            assert!(connectors_url(text).is_err(), "{text}");
        }
    }
}
