//! Basic and bearer authentication.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use culvert_config::key_type::Words;
use culvert_config::{Jaas, Key, KeyInfo, Section};
use culvert_error::Error;
use percent_encoding::percent_decode_str;
use reqwest::blocking::{Client, RequestBuilder};
use reqwest::header::{ACCEPT, CONTENT_TYPE};
use secrecy::{ExposeSecret, SecretString};
use url::{Url, form_urlencoded};

use super::{parse_url, send};
use crate::keys::{
    BASIC_SOURCE, BEARER_SOURCE, CLIENT_ID, CLIENT_SECRET, ISSUER, JAAS, SCOPE, TOKEN, USER_INFO,
};

/// A token that the registry refuses is replaced at once, so these only save requests.
const DEFAULT_TOKEN_SECONDS: u64 = 300;
const MAX_TOKEN_SECONDS: u64 = 86_400;

pub enum Auth {
    /// With the login in each server's URL, if there is one.
    FromUrl,
    Basic(Login),
    Token(SecretString),
    Issued(Issuer),
}

pub struct Login {
    user: String,
    password: SecretString,
}

/// A source of tokens, by OAuth's client credentials grant.
pub struct Issuer {
    url: Url,
    login: Login,
    scope: Option<String>,
    /// The last token, and when to replace it.
    token: Mutex<Option<(SecretString, Instant)>>,
}

impl Auth {
    pub fn read(section: &Section<'_>) -> Option<Self> {
        let is_given = |key: &KeyInfo| section.is_given(key);
        let needed = |key: &KeyInfo, source: &str| {
            if !is_given(key) {
                section.error(key, format_args!("the credentials source {source} needs this key"));
            }
            section.exposed(key)
        };
        // Java takes an empty source as unset.
        let source =
            |key: &Key<Words>| if is_given(key) { section.get(key) } else { key.default.unwrap_or_default() };
        let (basic, bearer) = (source(&BASIC_SOURCE), source(&BEARER_SOURCE));
        let uses_bearer = is_given(&TOKEN) || section.is_set(&BEARER_SOURCE) && is_given(&BEARER_SOURCE);
        if uses_bearer && basic != "URL" {
            section.error(&BASIC_SOURCE, "basic and bearer authentication exclude each other; remove one");
        }
        if is_given(&USER_INFO) && basic != "USER_INFO" {
            section.warn(&USER_INFO, "has no effect unless `basic.auth.credentials.source` is USER_INFO");
        }
        if is_given(&ISSUER) && bearer != "OAUTHBEARER" {
            section.warn(&ISSUER, "has no effect unless `bearer.auth.credentials.source` is OAUTHBEARER");
        }
        Some(match (basic, bearer) {
            ("USER_INFO", _) => {
                needed(&USER_INFO, basic)?;
                let (user, password) =
                    section.parse_secret(&USER_INFO, |it| it.split_once(':').ok_or("write user:password"))?;
                Self::Basic(Login::new(user, password))
            }
            ("SASL_INHERIT", _) => {
                needed(&JAAS, basic)?;
                Self::Basic(
                    section.parse_secret(&JAAS, |it| {
                        Login::from_jaas(it).ok_or("has no username and password")
                    })?,
                )
            }
            (_, "OAUTHBEARER") => {
                let [url, id, secret] =
                    [ISSUER.info(), CLIENT_ID.info(), CLIENT_SECRET.info()].map(|key| needed(key, bearer));
                Self::Issued(Issuer {
                    url: url.and_then(|_| section.parse(&ISSUER, parse_url))?,
                    login: Login::new(id?, secret?),
                    scope: section.given(&SCOPE).map(str::to_owned),
                    token: Mutex::default(),
                })
            }
            _ if uses_bearer => Self::Token(needed(&TOKEN, bearer)?.into()),
            _ => Self::FromUrl,
        })
    }

    pub fn issuer(&self) -> Option<&str> {
        if let Self::Issued(issuer) = self { Some(issuer.url.as_str()) } else { None }
    }

    /// Adds the `Authorization` header, for which it may have to ask the issuer.
    pub fn sign(
        &self,
        request: RequestBuilder,
        in_url: Option<&Login>,
        client: &Client,
        timeout: Duration,
    ) -> Result<RequestBuilder, Error> {
        Ok(match (self, in_url) {
            (Self::FromUrl, None) => request,
            (Self::FromUrl, Some(login)) | (Self::Basic(login), _) => login.sign(request),
            (Self::Token(token), _) => request.bearer_auth(token.expose_secret()),
            (Self::Issued(issuer), _) => {
                let token =
                    issuer.token(client, timeout).map_err(|failure| failure.at("its token issuer"))?;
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

impl Login {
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
    fn token(&self, client: &Client, timeout: Duration) -> Result<SecretString, Error> {
        if let Some((token, _)) = self.cached().as_ref().filter(|(_, renewal)| Instant::now() < *renewal) {
            return Ok(token.clone());
        }
        let form = form_urlencoded::Serializer::new(String::new())
            .append_pair("grant_type", "client_credentials")
            .extend_pairs(self.scope.iter().map(|scope| ("scope", scope)))
            .finish();
        let request = client.post(self.url.clone()).header(CONTENT_TYPE, "application/x-www-form-urlencoded");
        let (status, json) =
            send(self.login.sign(request.header(ACCEPT, "application/json").body(form)), timeout)?;
        let token: SecretString = json["access_token"].as_str().map(Into::into).ok_or_else(|| {
            Error::config(format!("it answered {status} and no token; check the `bearer.auth.*` keys"))
        })?;
        let seconds = json["expires_in"].as_u64().unwrap_or(DEFAULT_TOKEN_SECONDS).min(MAX_TOKEN_SECONDS);
        *self.cached() = Some((token.clone(), Instant::now() + Duration::from_secs(seconds) * 4 / 5));
        Ok(token)
    }

    fn cached(&self) -> MutexGuard<'_, Option<(SecretString, Instant)>> {
        self.token.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
