//! OAUTHBEARER's tokens: from an issuer, from a file, or unsigned for a development cluster.

use std::error::Error as _;
use std::path::PathBuf;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use base64_simd::URL_SAFE_NO_PAD;
use culvert_config::{Jaas, KeyInfo, Section};
use reqwest::blocking::Client;
use reqwest::header::CONTENT_TYPE;
use reqwest::{Certificate, StatusCode};
use serde_json::{Map, Value as Json};
use url::{Url, form_urlencoded};

use super::{Credential, Login, keys};
use crate::BROKER;
use culvert_error::Error;

const REQUEST_PATIENCE: Duration = Duration::from_secs(10);
/// For a token that does not say how long it lasts.
const DEFAULT_LIFE: Duration = Duration::from_secs(300);
const LONGEST_LIFE: Duration = Duration::from_secs(86_400);

pub(super) struct OAuth {
    source: Source,
    extensions: Vec<(String, String)>,
}

enum Source {
    Issuer(Box<Issuer>),
    File(PathBuf),
    Unsigned(Map<String, Json>),
}

/// Asked by the client credentials grant.
struct Issuer {
    url: Url,
    id: String,
    secret: String,
    scope: Option<String>,
    /// `None` stands for the system's.
    roots: Option<Vec<Certificate>>,
}

impl OAuth {
    pub fn read(file: &Section<'_>, jaas: &Jaas) -> Result<Self, String> {
        let prefixed = |prefix: &'static str| {
            jaas.options
                .iter()
                .filter_map(move |(name, it)| Some((name.strip_prefix(prefix)?.to_owned(), it.clone())))
        };
        let not_a_url = || format!("`{}` is not an https:, http: or file: URL", keys::ISSUER.name);
        let source = match file.given(&keys::ISSUER).map(Url::parse).transpose().map_err(|_| not_a_url())? {
            Some(url) if url.scheme() == "file" => {
                Source::File(url.to_file_path().map_err(|()| not_a_url())?)
            }
            Some(url) if url.scheme().starts_with("http") => {
                Source::Issuer(Box::new(Issuer::read(url, file, jaas)?))
            }
            Some(_) => return Err(not_a_url()),
            None if jaas.option("unsecuredLoginStringClaim_sub").is_some() => Source::Unsigned(
                prefixed("unsecuredLoginStringClaim_").map(|(name, it)| (name, it.into())).collect(),
            ),
            None => return Err(format!("OAUTHBEARER needs `{}`", keys::ISSUER.name)),
        };
        Ok(Self {
            source,
            extensions: prefixed("extension_").chain(prefixed("unsecuredLoginExtension_")).collect(),
        })
    }
}

impl Login for OAuth {
    fn renew(&self) -> Result<Credential, Error> {
        let (value, life) = match &self.source {
            Source::Issuer(issuer) => issuer.ask()?,
            Source::File(path) => {
                let unread =
                    |error| Error::config(format!("cannot read the token in {}: {error}", path.display()));
                (std::fs::read_to_string(path).map_err(unread)?.trim().to_owned(), None)
            }
            Source::Unsigned(claims) => (unsigned(claims.clone()), None),
        };
        let life = life_of(&value).or(life).unwrap_or(DEFAULT_LIFE).min(LONGEST_LIFE);
        Ok(Credential::Token { value, expiry: SystemTime::now() + life, extensions: self.extensions.clone() })
    }
}

impl Issuer {
    fn read(url: Url, file: &Section<'_>, jaas: &Jaas) -> Result<Self, String> {
        let either = |key: &KeyInfo, option| file.exposed(key).or(jaas.option(option)).map(str::to_owned);
        let needed = |key: &KeyInfo, option| {
            either(key, option).ok_or(format!("the login module lacks the option `{option}`"))
        };
        let truststore = |path| {
            let pem =
                culvert_auth::read(path, jaas.option(keys::TRUSTSTORE_PASSWORD.name).unwrap_or(""), "")?;
            Certificate::from_pem_bundle(pem.as_bytes())
                .map_err(|_| format!("`{path}` holds a damaged certificate"))
        };
        let roots = jaas.option(keys::TRUSTSTORE.name).map(truststore).transpose()?;
        Ok(Self {
            id: needed(&keys::CLIENT_ID, "clientId")?,
            secret: needed(&keys::CLIENT_SECRET, "clientSecret")?,
            scope: either(&keys::SCOPE, "scope"),
            // Plain HTTP must work on a machine that has no certificates.
            roots: roots.or((url.scheme() == "http").then(Vec::new)),
            url,
        })
    }

    /// A token, and how long the issuer says that it lasts.
    fn ask(&self) -> Result<(String, Option<Duration>), Error> {
        let issuer = format!("the token issuer {}", self.url.origin().ascii_serialization());
        let (status, body) = self.post().map_err(|error| {
            let cause = std::iter::successors(error.source(), |&it| it.source()).last();
            Error::outage(
                BROKER,
                format!("{issuer} does not answer: {}", cause.map_or(String::new(), ToString::to_string)),
            )
        })?;
        let answer: Json = serde_json::from_slice(&body).unwrap_or_default();
        match answer["access_token"].as_str() {
            Some(token) => Ok((token.to_owned(), answer["expires_in"].as_u64().map(Duration::from_secs))),
            None if status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS => {
                Err(Error::outage(BROKER, format!("{issuer} answers {status}")))
            }
            None => Err(Error::config(format!(
                "{issuer} answers {status} and no token; check `clientId` and `clientSecret`"
            ))),
        }
    }

    fn post(&self) -> reqwest::Result<(StatusCode, Vec<u8>)> {
        let mut client = Client::builder().timeout(REQUEST_PATIENCE).no_proxy();
        if let Some(roots) = &self.roots {
            client = client.tls_certs_only(roots.clone());
        }
        let form = form_urlencoded::Serializer::new(String::new())
            .append_pair("grant_type", "client_credentials")
            .extend_pairs(self.scope.iter().map(|scope| ("scope", scope)))
            .finish();
        let request = client.build()?.post(self.url.clone()).basic_auth(&self.id, Some(&self.secret));
        let response = request.header(CONTENT_TYPE, "application/x-www-form-urlencoded").body(form).send()?;
        Ok((response.status(), response.bytes()?.into()))
    }
}

fn unsigned(mut claims: Map<String, Json>) -> String {
    claims.extend(
        [("iat", now()), ("exp", now() + DEFAULT_LIFE)].map(|(name, it)| (name.into(), it.as_secs().into())),
    );
    let parts = [r#"{"alg":"none"}"#.to_owned(), Json::from(claims).to_string(), String::new()];
    parts.map(|part| URL_SAFE_NO_PAD.encode_to_string(part)).join(".")
}

/// What is left of a JSON web token's life.
fn life_of(token: &str) -> Option<Duration> {
    let claims: Json =
        serde_json::from_slice(&URL_SAFE_NO_PAD.decode_to_vec(token.split('.').nth(1)?).ok()?).ok()?;
    Some(Duration::try_from_secs_f64(claims["exp"].as_f64()?).ok()?.saturating_sub(now()))
}

fn now() -> Duration {
    UNIX_EPOCH.elapsed().unwrap_or_default()
}
