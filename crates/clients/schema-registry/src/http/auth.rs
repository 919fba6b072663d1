//! Basic and bearer authentication.

use std::fmt::Display;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use culvert_auth::http::is_outage;
use culvert_auth::oauth::{AccessToken, ClientCredentials};
use culvert_config::{ExposeSecret, Jaas, KeyInfo, SecretString, Section};
use culvert_error::Error;
use percent_encoding::percent_decode_str;
use reqwest::blocking::{Client, RequestBuilder};
use reqwest::header::ACCEPT;
use url::Url;

use super::transport::{exchange, outage, parse_url};
use crate::keys::{
    BASIC_SOURCE, BEARER_SOURCE, BasicSource, BearerSource, CLIENT_ID, CLIENT_SECRET, ISSUER, JAAS, SCOPE,
    TOKEN, USER_INFO,
};

/// How requests to the registry are authenticated.
pub enum Auth {
    /// With the login in each server's URL, if there is one.
    FromUrl,
    Basic(BasicLogin),
    Token(SecretString),
    Issued(Issuer),
}

pub struct BasicLogin {
    user: String,
    password: SecretString,
}

/// An OAuth issuer, and its last token.
pub struct Issuer {
    credentials: ClientCredentials,
    cached: Mutex<Option<CachedToken>>,
}

struct CachedToken {
    value: SecretString,
    /// A token that the registry refuses is replaced at once, so renewing early only saves requests.
    renew_at: Instant,
}

impl Auth {
    /// `None` after an error.
    pub fn read(section: &Section<'_>) -> Option<Self> {
        // Java takes an empty source as unset.
        let basic = section.get(&BASIC_SOURCE).unwrap_or(BasicSource::Url);
        let bearer = section.get(&BEARER_SOURCE).unwrap_or(BearerSource::StaticToken);
        let names_bearer_source = section.is_set(&BEARER_SOURCE) && section.is_given(&BEARER_SOURCE);
        let uses_bearer = names_bearer_source || section.is_given(&TOKEN);
        if uses_bearer && basic != BasicSource::Url {
            section.error(&BASIC_SOURCE, "basic and bearer authentication exclude each other; remove one");
        }
        if section.is_given(&USER_INFO) && basic != BasicSource::UserInfo {
            section.warn(&USER_INFO, "has no effect unless `basic.auth.credentials.source` is USER_INFO");
        }
        if section.is_given(&ISSUER) && bearer != BearerSource::OAuthBearer {
            section.warn(&ISSUER, "has no effect unless `bearer.auth.credentials.source` is OAUTHBEARER");
        }
        match basic {
            BasicSource::UserInfo => {
                require(section, &USER_INFO, basic)?;
                let (user, password) = section
                    .parse_secret(&USER_INFO, |text| text.split_once(':').ok_or("write user:password"))?;
                Some(Self::Basic(BasicLogin::new(user, password)))
            }
            BasicSource::SaslInherit => {
                require(section, &JAAS, basic)?;
                let parse = |entry| BasicLogin::from_jaas(entry).ok_or("has no username and password");
                section.parse_secret(&JAAS, parse).map(Self::Basic)
            }
            BasicSource::Url => match bearer {
                BearerSource::OAuthBearer => Issuer::read(section).map(Self::Issued),
                BearerSource::StaticToken if uses_bearer => {
                    require(section, &TOKEN, bearer)?;
                    section.get(&TOKEN).map(Self::Token)
                }
                BearerSource::StaticToken => Some(Self::FromUrl),
            },
        }
    }

    pub fn issuer_url(&self) -> Option<&str> {
        if let Self::Issued(issuer) = self { Some(issuer.credentials.token_url.as_str()) } else { None }
    }

    /// Adds the `Authorization` header, for which it may have to ask the issuer.
    pub fn sign(
        &self,
        request: RequestBuilder,
        in_url: Option<&BasicLogin>,
        client: &Client,
        timeout: Duration,
    ) -> Result<RequestBuilder, Error> {
        Ok(match (self, in_url) {
            (Self::FromUrl, None) => request,
            (Self::FromUrl, Some(login)) | (Self::Basic(login), _) => login.sign(request),
            (Self::Token(token), _) => request.bearer_auth(token.expose_secret()),
            (Self::Issued(issuer), _) => {
                let token = issuer.token(client, timeout).map_err(|error| error.at("its token issuer"))?;
                request.bearer_auth(token.expose_secret())
            }
        })
    }

    /// Drops an issued token, and says whether a new one can be had.
    pub fn forget_token(&self) -> bool {
        let Self::Issued(issuer) = self else { return false };
        issuer.cached().take();
        true
    }
}

impl BasicLogin {
    fn new(user: &str, password: &str) -> Self {
        Self { user: user.to_owned(), password: password.into() }
    }

    /// Moves the user and password out of `url`.
    pub fn take(url: &mut Url) -> Option<Self> {
        let decode = |part| percent_decode_str(part).decode_utf8_lossy();
        let login = Self::new(&decode(url.username()), &decode(url.password().unwrap_or_default()));
        let is_given = !url.username().is_empty() || url.password().is_some();
        url.set_password(None).and(url.set_username("")).ok()?;
        is_given.then_some(login)
    }

    fn from_jaas(entry: &str) -> Option<Self> {
        let jaas = Jaas::parse(entry).ok()?;
        Some(Self::new(jaas.option("username")?, jaas.options.get("password")?))
    }

    fn sign(&self, request: RequestBuilder) -> RequestBuilder {
        request.basic_auth(&self.user, Some(self.password.expose_secret()))
    }
}

impl Issuer {
    fn read(section: &Section<'_>) -> Option<Self> {
        // Every missing key is reported, not only the first.
        let [has_url, ..] = [ISSUER.info(), CLIENT_ID.info(), CLIENT_SECRET.info()]
            .map(|key| require(section, key, BearerSource::OAuthBearer));
        has_url?;
        let credentials = ClientCredentials {
            token_url: section.parse(&ISSUER, parse_url)?,
            client_id: section.given(&CLIENT_ID)?.to_owned(),
            client_secret: section.get(&CLIENT_SECRET)?,
            scope: section.given(&SCOPE).map(str::to_owned),
        };
        Some(Self { credentials, cached: Mutex::default() })
    }

    fn token(&self, client: &Client, timeout: Duration) -> Result<SecretString, Error> {
        if let Some(token) = &*self.cached()
            && Instant::now() < token.renew_at
        {
            return Ok(token.value.clone());
        }
        let request = self.credentials.token_request(client).header(ACCEPT, "application/json");
        let (status, body) = exchange(request, timeout)?;
        if is_outage(status) {
            return Err(outage(status));
        }
        let token = AccessToken::from_response(&body).ok_or_else(|| {
            Error::login(format!("it answered {status} and no token; check the `bearer.auth.*` keys"))
        })?;
        let renew_at = Instant::now() + token.lifetime() * 4 / 5;
        *self.cached() = Some(CachedToken { value: token.value.clone(), renew_at });
        Ok(token.value)
    }

    fn cached(&self) -> MutexGuard<'_, Option<CachedToken>> {
        self.cached.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Reports `key` and returns `None`, unless the key has a value.
fn require(section: &Section<'_>, key: &KeyInfo, source: impl Display) -> Option<()> {
    if !section.is_given(key) {
        section.error(key, format_args!("the credentials source {source} needs this key"));
        return None;
    }
    Some(())
}
