//! The three keys of an HTTP proxy, which each sink has under its own prefix.

use culvert_config::key_type::{Secret, Text};
use culvert_config::{ExposeSecret, Key, SecretString, Section};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use url::Url;

/// The proxy's URL, with any user and password. Those of the keys beat those in the URL.
pub(super) fn read(
    file: &Section<'_>,
    url_key: &Key<Secret>,
    user_key: &Key<Text>,
    password_key: &Key<Secret>,
) -> Option<SecretString> {
    if !file.is_given(url_key) {
        if file.is_given(user_key) {
            file.warn(user_key, format_args!("ignored, since `{}` is not set", url_key.name));
        }
        return None;
    }
    let mut url = file.parse_secret(url_key, parse_url)?;
    if url.scheme() == "https" {
        file.warn(
            url_key,
            "the proxy itself is reached over TLS; if it is a plain one, as most are, write http://",
        );
    }
    // Neither setter can fail, since the URL has a host.
    let escape = |text: &str| utf8_percent_encode(text, NON_ALPHANUMERIC).to_string();
    if let Some(user) = file.given(user_key) {
        _ = url.set_username(&escape(user));
    }
    if let Some(password) = file.get(password_key) {
        _ = url.set_password(Some(&escape(password.expose_secret())));
    }
    Some(String::from(url).into())
}

fn parse_url(text: &str) -> Result<Url, &'static str> {
    match Url::parse(text) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
        _ => Err("write a URL such as http://proxy:3128"),
    }
}
