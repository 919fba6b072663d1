//! Keeping credentials between requests, and what it means that there are none.

use std::error::Error;
use std::iter::successors;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use aws_credential_types::Credentials;
use aws_credential_types::provider::error::CredentialsError;
use object_store::CredentialProvider;
use object_store::aws::AwsCredential;
use tokio::sync::Mutex;

use super::credentials::Provider;
use super::settings::S3SettingNames;
use crate::store::StoreError;

/// How long credentials without an expiry are kept, so that a rotated file is noticed.
const DEFAULT_LIFETIME: Duration = Duration::from_secs(600);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(30);
/// STS's codes for what no retry will change.
const REFUSALS: [&str; 5] =
    ["AccessDenied", "InvalidClientTokenId", "RegionDisabled", "SignatureDoesNotMatch", "ValidationError"];
/// What the SDK says of a token that is missing, has expired, or is refused by the portal.
const SSO_LOGIN_ERRORS: [&str; 4] =
    ["cached SSO token", "sso/cache", "SSO token has expired", "UnauthorizedException"];
/// STS has no code of its own for a clock that is wrong.
const CLOCK_SKEW: [&str; 2] = ["Signature expired", "Signature not yet current"];

/// Keeps a provider's credentials for all of a connector's tasks, and renews them at half their life.
#[derive(Debug)]
pub(super) struct CredentialCache {
    provider: Provider,
    setting_names: &'static S3SettingNames,
    current: Mutex<Option<CachedCredential>>,
}

#[derive(Debug)]
struct CachedCredential {
    credential: Arc<AwsCredential>,
    renewal: SystemTime,
    expiry: SystemTime,
}

impl CredentialCache {
    pub fn new(provider: Provider, setting_names: &'static S3SettingNames) -> Self {
        Self { provider, setting_names, current: Mutex::default() }
    }
}

#[async_trait]
impl CredentialProvider for CredentialCache {
    type Credential = AwsCredential;

    async fn get_credential(&self) -> object_store::Result<Arc<AwsCredential>> {
        let mut current = self.current.lock().await;
        if let Some(cached) = current.as_ref().filter(|cached| SystemTime::now() < cached.renewal) {
            return Ok(cached.credential.clone());
        }
        let cached = match (self.provider.provide().await, current.as_mut()) {
            (Ok(credentials), _) => current.insert(CachedCredential::new(&credentials)),
            (Err(_), Some(cached)) if SystemTime::now() < cached.expiry => {
                cached.renewal = cached.expiry.min(SystemTime::now() + PAUSE_AFTER_FAILURE);
                cached
            }
            (Err(error), earlier) => {
                let source = Box::new(explain(&error, earlier.is_some(), self.setting_names));
                return Err(object_store::Error::Generic { store: "S3", source });
            }
        };
        Ok(cached.credential.clone())
    }
}

impl CachedCredential {
    fn new(credentials: &Credentials) -> Self {
        let now = SystemTime::now();
        let expiry = credentials.expiry().unwrap_or(now + DEFAULT_LIFETIME);
        let credential = AwsCredential {
            key_id: credentials.access_key_id().to_owned(),
            secret_key: credentials.secret_access_key().to_owned(),
            token: credentials.session_token().map(str::to_owned),
        };
        Self {
            credential: Arc::new(credential),
            renewal: now + expiry.duration_since(now).unwrap_or_default() / 2,
            expiry,
        }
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
        StoreError::Refused(format!(
            "STS refused the role: {text}; check `{role}` and the role's trust policy"
        ))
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
