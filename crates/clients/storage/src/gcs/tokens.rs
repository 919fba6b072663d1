//! Getting an access token, and what it means that there is none.

use std::error::Error;
use std::iter::successors;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use http::header::CONTENT_TYPE;
use object_store::gcp::GoogleCloudStorageBuilder;
use reqwest::{Client, RequestBuilder};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;
use url::form_urlencoded;

use super::credentials::{Identity, UserLogin};
use super::errors::credentials_fix;
use super::location::GcsSettings;
use crate::remote::{Expiring, Transport};
use crate::store::StoreError;

const TIMEOUT: Duration = Duration::from_secs(20);
/// How long the token lasts that `object_store` signs for a service account. No token is kept for longer.
const MAX_LIFETIME: Duration = Duration::from_secs(3600);

pub(super) type Token = Expiring<SecretString>;

/// Why there is no token.
enum NoToken {
    /// The credentials cannot be found or read.
    Missing(String),
    /// The issuer has refused them.
    Refused(String),
    /// The issuer is away.
    Away(String),
}

/// A source that `has_worked` is only away, like a file that is being replaced.
pub(super) async fn fetch(
    settings: &GcsSettings,
    transport: &Transport,
    has_worked: bool,
) -> Result<Token, StoreError> {
    let outcome = match settings.credentials.identity() {
        Ok(Identity::ServiceAccount(key)) => sign(&key, transport).await,
        Ok(Identity::User(login)) => refresh(&login, settings.proxy.as_ref()).await,
        Ok(Identity::Instance(host)) => ask_metadata_server(&host).await,
        Err(problem) => Err(NoToken::Missing(problem)),
    };
    outcome.map_err(|error| match error {
        NoToken::Missing(cause) if has_worked => {
            StoreError::Transient(format!("cannot get credentials: {cause}"))
        }
        NoToken::Away(cause) => StoreError::Transient(format!("cannot get credentials: {cause}")),
        NoToken::Missing(cause) => StoreError::Refused(format!("{cause}; {}", credentials_fix(settings))),
        NoToken::Refused(cause) => StoreError::Login(format!("{cause}; {}", credentials_fix(settings))),
    })
}

/// A service account signs its own token, with no request. `transport` only spares `object_store` a pool of its own.
async fn sign(key: &SecretString, transport: &Transport) -> Result<Token, NoToken> {
    let unusable = |_| NoToken::Missing("the credentials' `private_key` is not an RSA key in PEM".to_owned());
    let expiry = SystemTime::now() + MAX_LIFETIME;
    let signer = GoogleCloudStorageBuilder::new()
        .with_bucket_name("unused")
        .with_service_account_key(key.expose_secret())
        .with_http_connector(transport.clone())
        .build()
        .map_err(unusable)?;
    let signed = signer.credentials().get_credential().await.map_err(unusable)?;
    Ok(Token { credential: Arc::new(signed.bearer.as_str().into()), expiry })
}

async fn refresh(login: &UserLogin, proxy: Option<&SecretString>) -> Result<Token, NoToken> {
    let form = form_urlencoded::Serializer::new(String::new())
        .append_pair("grant_type", "refresh_token")
        .append_pair("client_id", &login.client_id)
        .append_pair("client_secret", login.client_secret.expose_secret())
        .append_pair("refresh_token", login.refresh_token.expose_secret())
        .finish();
    let mut client = Client::builder();
    if let Some(proxy) = proxy {
        client = client.proxy(reqwest::Proxy::all(proxy.expose_secret()).map_err(no_reply)?);
    }
    let request = client.build().map_err(no_reply)?.post(&login.token_url);
    ask(
        "Google's login service",
        request.header(CONTENT_TYPE, "application/x-www-form-urlencoded").body(form),
    )
    .await
}

async fn ask_metadata_server(host: &str) -> Result<Token, NoToken> {
    let client = Client::builder().no_proxy().tls_certs_only([]).build().map_err(no_reply)?;
    let url = format!("http://{host}/computeMetadata/v1/instance/service-accounts/default/token");
    ask("the metadata server", client.get(url).header("Metadata-Flavor", "Google")).await
}

/// Sends a request whose reply is OAuth's.
async fn ask(issuer: &str, request: RequestBuilder) -> Result<Token, NoToken> {
    let asked = SystemTime::now();
    let reply = request.timeout(TIMEOUT).send().await.map_err(no_reply)?;
    let status = reply.status();
    let body: Value = serde_json::from_slice(&reply.bytes().await.map_err(no_reply)?).unwrap_or_default();
    if let (Some(token), Some(seconds)) = (body["access_token"].as_str(), body["expires_in"].as_u64()) {
        let expiry = asked + Duration::from_secs(seconds).min(MAX_LIFETIME);
        return Ok(Token { credential: Arc::new(token.into()), expiry });
    }
    let cause = match body["error"].as_str() {
        Some(code) => format!("{issuer} gave no token: {code}"),
        None => format!("{issuer} gave no token: {status}"),
    };
    match status.as_u16() {
        408 | 429 | 500.. => Err(NoToken::Away(cause)),
        _ => Err(NoToken::Refused(cause)),
    }
}

/// What it means that a request for a token has got no reply.
fn no_reply(error: reqwest::Error) -> NoToken {
    let is_for_metadata = error.url().is_some_and(|url| url.path().starts_with("/computeMetadata/"));
    let error = error.without_url();
    let causes: Vec<_> =
        successors(Some(&error as &dyn Error), |&error| error.source()).map(ToString::to_string).collect();
    let root = causes.last().cloned().unwrap_or_default();
    if error.is_builder() {
        NoToken::Refused(format!("cannot ask for a token: {root}"))
    } else if is_for_metadata && causes.iter().any(|cause| cause.starts_with("dns error")) {
        // The metadata server's name resolves only in Google's cloud.
        NoToken::Missing("found no credentials file, and no metadata server".to_owned())
    } else {
        NoToken::Away(root)
    }
}
