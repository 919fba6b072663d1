//! The credentials that sign a request, and what it means that there are none.

use std::error::Error;
use std::fmt;
use std::iter::successors;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use aws_credential_types::provider::error::CredentialsError;
use object_store::aws::{AwsCredential, AwsCredentialProvider};
use object_store::{CredentialProvider, StaticCredentialProvider};
use secrecy::ExposeSecret;

use super::credentials::{CredentialSource, Provider};
use super::settings::{Credentials, S3SettingNames, S3Settings};
use crate::remote::{CredentialCache, Expiring};
use crate::store::StoreError;

/// How long credentials without an expiry are kept, so that a rotated file is noticed.
const DEFAULT_LIFETIME: Duration = Duration::from_secs(600);
/// STS's codes for what no retry will change.
const REFUSALS: [&str; 5] =
    ["AccessDenied", "InvalidClientTokenId", "RegionDisabled", "SignatureDoesNotMatch", "ValidationError"];
/// What the SDK says of a token that is missing, has expired, or is refused by the portal.
const SSO_LOGIN_ERRORS: [&str; 4] =
    ["cached SSO token", "sso/cache", "SSO token has expired", "UnauthorizedException"];
/// STS has no code of its own for a clock that is wrong.
const CLOCK_SKEW: [&str; 2] = ["Signature expired", "Signature not yet current"];

/// A provider's credentials, kept for all of a connector's tasks.
struct CachedProvider {
    provider: Provider,
    setting_names: &'static S3SettingNames,
    cache: CredentialCache<AwsCredential>,
}

/// It looks for no credentials before it is asked.
pub(super) fn credential_provider(settings: &S3Settings) -> AwsCredentialProvider {
    let source = match &settings.credentials {
        Credentials::KeyPair { access_key_id, secret_access_key, session_token } => {
            return Arc::new(StaticCredentialProvider::new(AwsCredential {
                key_id: access_key_id.expose_secret().to_owned(),
                secret_key: secret_access_key.expose_secret().to_owned(),
                token: session_token.as_ref().map(|token| token.expose_secret().to_owned()),
            }));
        }
        Credentials::Provided(source) => source.clone(),
        // `object_store` wants a provider even for unsigned requests, and never asks it.
        Credentials::Anonymous => CredentialSource::DefaultChain,
    };
    Arc::new(CachedProvider {
        provider: Provider::new(source, &settings.region),
        setting_names: settings.setting_names,
        cache: CredentialCache::new(),
    })
}

impl CachedProvider {
    async fn fetch(&self, has_worked: bool) -> Result<Expiring<AwsCredential>, StoreError> {
        let provided = self.provider.provide().await;
        let credentials = provided.map_err(|error| explain(&error, has_worked, self.setting_names))?;
        let credential = AwsCredential {
            key_id: credentials.access_key_id().to_owned(),
            secret_key: credentials.secret_access_key().to_owned(),
            token: credentials.session_token().map(str::to_owned),
        };
        let expiry = credentials.expiry().unwrap_or(SystemTime::now() + DEFAULT_LIFETIME);
        Ok(Expiring { credential: Arc::new(credential), expiry })
    }
}

#[async_trait]
impl CredentialProvider for CachedProvider {
    type Credential = AwsCredential;

    async fn get_credential(&self) -> object_store::Result<Arc<AwsCredential>> {
        match self.cache.get(|has_worked| self.fetch(has_worked)).await {
            Ok(held) => Ok(held.credential),
            Err(error) => Err(object_store::Error::Generic { store: "S3", source: Box::new(error) }),
        }
    }
}

impl fmt::Debug for CachedProvider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CachedProvider").finish_non_exhaustive()
    }
}

/// A source that has worked before is only away, like a metadata service that restarts.
fn explain(error: &CredentialsError, has_worked: bool, names: &S3SettingNames) -> StoreError {
    let S3SettingNames { role, access_key_id, secret_access_key, .. } = names;
    let causes = successors(Some(error as &dyn Error), |&error| error.source());
    let text = causes.clone().last().unwrap_or(error).to_string();
    let needs_sso_login = causes.clone().any(|cause| {
        let text = cause.to_string();
        SSO_LOGIN_ERRORS.iter().any(|words| text.contains(words))
    });
    let is_absent = causes.filter_map(|cause| cause.downcast_ref()).any(|cause| {
        matches!(cause, CredentialsError::CredentialsNotLoaded(_) | CredentialsError::InvalidConfiguration(_))
    });
    let says = |words: &[&str]| words.iter().any(|word| text.contains(word));
    if says(&REFUSALS) && !says(&CLOCK_SKEW) {
        StoreError::Login(format!("STS refused the role: {text}; check `{role}` and the role's trust policy"))
    } else if needs_sso_login {
        // The token's file is read for each attempt, so a login mends this without a restart.
        StoreError::Transient(format!("the profile has no valid SSO token: {text}; run `aws sso login`"))
    } else if is_absent && !has_worked {
        StoreError::Refused(format!(
            "found no credentials: {text}; set `{access_key_id}` and `{secret_access_key}`, or give the process a role"
        ))
    } else {
        StoreError::Transient(format!("cannot get credentials: {text}"))
    }
}
