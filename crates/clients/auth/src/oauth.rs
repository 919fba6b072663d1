//! OAuth's client credentials grant (RFC 6749, section 4.4).
//!
//! The caller sends the [request](ClientCredentials::token_request) with its own HTTP client.

use std::time::Duration;

use culvert_config::{ExposeSecret, SecretString};
use reqwest::blocking::{Client, RequestBuilder};
use reqwest::header::CONTENT_TYPE;
use serde_json::Value as Json;
use url::{Url, form_urlencoded};

/// The lifetime of a token that states none.
pub const DEFAULT_LIFETIME: Duration = Duration::from_secs(300);
const MAX_LIFETIME: Duration = Duration::from_secs(86_400);

/// A client's login at an issuer of tokens.
pub struct ClientCredentials {
    /// The issuer's token endpoint.
    pub token_url: Url,
    /// The client's id.
    pub client_id: String,
    /// The client's secret.
    pub client_secret: SecretString,
    /// The scope to ask for.
    pub scope: Option<String>,
}

impl ClientCredentials {
    /// The request for a token. [`AccessToken::from_response`] reads the answer.
    pub fn token_request(&self, client: &Client) -> RequestBuilder {
        let mut form = form_urlencoded::Serializer::new(String::new());
        form.append_pair("grant_type", "client_credentials");
        if let Some(scope) = &self.scope {
            form.append_pair("scope", scope);
        }
        client
            .post(self.token_url.clone())
            .basic_auth(&self.client_id, Some(self.client_secret.expose_secret()))
            .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
            .body(form.finish())
    }
}

/// A bearer token.
pub struct AccessToken {
    /// The token's text.
    pub value: SecretString,
    /// How long the token is said to last.
    pub expires_in: Option<Duration>,
}

impl AccessToken {
    /// The token in the body of an issuer's response, if there is one.
    pub fn from_response(body: &Json) -> Option<Self> {
        let value = body["access_token"].as_str()?.into();
        Some(Self { value, expires_in: body["expires_in"].as_u64().map(Duration::from_secs) })
    }

    /// How long the token may be used, which is never more than a day.
    pub fn lifetime(&self) -> Duration {
        self.expires_in.unwrap_or(DEFAULT_LIFETIME).min(MAX_LIFETIME)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_lifetime_has_a_default_and_a_limit() {
        let seconds = |body| AccessToken::from_response(&body).map(|token| token.lifetime().as_secs());
        assert_eq!(seconds(json!({"access_token": "t", "expires_in": 60})), Some(60));
        assert_eq!(seconds(json!({"access_token": "t"})), Some(300));
        assert_eq!(seconds(json!({"access_token": "t", "expires_in": u64::MAX})), Some(86_400));
        assert_eq!(seconds(json!({"error": "invalid_client"})), None);
    }
}
