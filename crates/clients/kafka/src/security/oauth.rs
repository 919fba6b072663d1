//! OAUTHBEARER's tokens: from an issuer, from a file, or unsigned for a development cluster.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use base64_simd::URL_SAFE_NO_PAD;
use culvert_auth::HttpClientTls;
use culvert_auth::http::{ExchangeError, exchange, is_outage, root_cause};
use culvert_auth::oauth::{AccessToken, ClientCredentials, DEFAULT_LIFETIME};
use culvert_config::{ExposeSecret, Jaas, SecretString, Section};
use culvert_error::Error;
use reqwest::blocking::Client;
use reqwest::{Certificate, StatusCode};
use serde_json::{Map, Value as Json};
use url::Url;

use super::{Credential, Login, keys};
use crate::BROKER;

const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) struct OAuth {
    source: TokenSource,
    extensions: Vec<(String, String)>,
}

enum TokenSource {
    Issuer(Box<Issuer>),
    File(PathBuf),
    /// The claims of a token that the client makes itself.
    Unsigned(Map<String, Json>),
}

struct Issuer {
    credentials: ClientCredentials,
    tls: HttpClientTls,
}

impl OAuth {
    pub fn read(file: &Section<'_>, jaas: &Jaas) -> Result<Self, String> {
        let source = TokenSource::read(file, jaas)?;
        let mut extensions = options_under(jaas, "extension_");
        extensions.extend(options_under(jaas, "unsecuredLoginExtension_"));
        Ok(Self { source, extensions })
    }
}

impl Login for OAuth {
    fn renew(&self) -> Result<Credential, Error> {
        let mut token = match &self.source {
            TokenSource::Issuer(issuer) => issuer.fetch_token()?,
            TokenSource::File(path) => read_token(path)?,
            TokenSource::Unsigned(claims) => unsigned_token(claims.clone()),
        };
        // A broker goes by the token's own claim, whatever the issuer's response says.
        if let Some(left) = time_to_expiry(token.value.expose_secret()) {
            token.expires_in = Some(left);
        }
        let expiry = SystemTime::now() + token.lifetime();
        Ok(Credential::Token { value: token.value, expiry, extensions: self.extensions.clone() })
    }
}

impl TokenSource {
    fn read(file: &Section<'_>, jaas: &Jaas) -> Result<Self, String> {
        let Some(url) = file.given(&keys::ISSUER) else {
            if jaas.option("unsecuredLoginStringClaim_sub").is_none() {
                return Err(format!("OAUTHBEARER needs `{}`", keys::ISSUER.name));
            }
            let claims = options_under(jaas, "unsecuredLoginStringClaim_");
            return Ok(Self::Unsigned(
                claims.into_iter().map(|(name, value)| (name, value.into())).collect(),
            ));
        };
        let not_a_url = || format!("`{}` is not an https:, http: or file: URL", keys::ISSUER.name);
        let url = Url::parse(url).map_err(|_| not_a_url())?;
        if url.scheme() == "file" {
            Ok(Self::File(url.to_file_path().map_err(|()| not_a_url())?))
        } else if url.scheme().starts_with("http") {
            Ok(Self::Issuer(Box::new(Issuer::read(url, file, jaas)?)))
        } else {
            Err(not_a_url())
        }
    }
}

impl Issuer {
    /// A client property counts before the login module's option.
    fn read(token_url: Url, file: &Section<'_>, jaas: &Jaas) -> Result<Self, String> {
        let tls = HttpClientTls {
            is_used: token_url.scheme() != "http",
            roots: read_roots(jaas)?,
            identity: None,
            checks_host_name: true,
            versions: Vec::new(),
        };
        let lacks = |option| format!("the login module lacks the option `{option}`");
        let client_id = file.given(&keys::CLIENT_ID).or(jaas.option("clientId"));
        let client_secret =
            file.get(&keys::CLIENT_SECRET).or(jaas.option("clientSecret").map(SecretString::from));
        let credentials = ClientCredentials {
            token_url,
            client_id: client_id.ok_or_else(|| lacks("clientId"))?.to_owned(),
            client_secret: client_secret.ok_or_else(|| lacks("clientSecret"))?,
            scope: file.given(&keys::SCOPE).or(jaas.option("scope")).map(str::to_owned),
        };
        Ok(Self { credentials, tls })
    }

    fn fetch_token(&self) -> Result<AccessToken, Error> {
        let issuer =
            format!("the token issuer {}", self.credentials.token_url.origin().ascii_serialization());
        let (status, body) = self.post().map_err(|cause| {
            let error = match cause {
                ExchangeError::TlsRefused(_) => Error::config(format!(
                    "TLS with {issuer} failed: {cause}; check `{}`, and `{}` in the login module",
                    keys::ISSUER.name,
                    keys::TRUSTSTORE.name
                )),
                ExchangeError::InvalidRequest(_) => Error::config(format!("cannot ask {issuer}: {cause}")),
                ExchangeError::Unanswered(_) => {
                    Error::outage(BROKER, format!("{issuer} does not answer: {cause}"))
                }
            };
            error.with_source(cause)
        })?;
        match AccessToken::from_response(&body) {
            Some(token) => Ok(token),
            None if is_outage(status) => Err(Error::outage(BROKER, format!("{issuer} answers {status}"))),
            None => Err(Error::login(format!(
                "{issuer} answers {status} and no token; check `clientId` and `clientSecret`"
            ))),
        }
    }

    fn post(&self) -> Result<(StatusCode, Json), ExchangeError> {
        let client = self.tls.apply(Client::builder()).timeout(REQUEST_TIMEOUT).no_proxy().build();
        let client = client.map_err(|error| ExchangeError::InvalidRequest(root_cause(&error).to_string()))?;
        exchange(self.credentials.token_request(&client))
    }
}

/// The authorities in the login module's own truststore, if it names one.
fn read_roots(jaas: &Jaas) -> Result<Option<Vec<Certificate>>, String> {
    let Some(path) = jaas.option(keys::TRUSTSTORE.name) else { return Ok(None) };
    let password = jaas.option(keys::TRUSTSTORE_PASSWORD.name).unwrap_or_default();
    let roots = culvert_auth::read_store(path, password, "")?.http_roots();
    roots.map(Some).ok_or_else(|| format!("`{path}` holds a damaged certificate"))
}

/// The options whose names start with `prefix`, without it.
fn options_under(jaas: &Jaas, prefix: &str) -> Vec<(String, String)> {
    let mut options = Vec::new();
    for (name, value) in &jaas.options {
        if let Some(name) = name.strip_prefix(prefix) {
            options.push((name.to_owned(), value.clone()));
        }
    }
    options
}

fn read_token(path: &Path) -> Result<AccessToken, Error> {
    let text = std::fs::read_to_string(path).map_err(|error| {
        Error::config(format!("cannot read the token in {}: {error}", path.display())).with_source(error)
    })?;
    Ok(AccessToken { value: text.trim().into(), expires_in: None })
}

fn unsigned_token(mut claims: Map<String, Json>) -> AccessToken {
    claims.insert("iat".to_owned(), now().as_secs().into());
    claims.insert("exp".to_owned(), (now() + DEFAULT_LIFETIME).as_secs().into());
    let header = URL_SAFE_NO_PAD.encode_to_string(r#"{"alg":"none"}"#);
    let payload = URL_SAFE_NO_PAD.encode_to_string(Json::from(claims).to_string());
    AccessToken { value: format!("{header}.{payload}.").into(), expires_in: None }
}

/// How long it is until the `exp` claim of a JSON web token.
fn time_to_expiry(token: &str) -> Option<Duration> {
    let payload = URL_SAFE_NO_PAD.decode_to_vec(token.split('.').nth(1)?).ok()?;
    let claims: Json = serde_json::from_slice(&payload).ok()?;
    let expiry = Duration::try_from_secs_f64(claims["exp"].as_f64()?).ok()?;
    Some(expiry.saturating_sub(now()))
}

fn now() -> Duration {
    UNIX_EPOCH.elapsed().unwrap_or_default()
}
