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

use super::Fault;
use super::credentials::Provider;

/// For credentials that do not expire, so that a rotated file is noticed.
const DEFAULT_LEASE: Duration = Duration::from_secs(600);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(30);
/// STS's codes for what no retry will change.
const REFUSALS: [&str; 5] =
    ["AccessDenied", "InvalidClientTokenId", "RegionDisabled", "SignatureDoesNotMatch", "ValidationError"];
/// What the SDK says of a token that is missing, has expired, or is refused by the portal.
const SSO_LOGIN_FAULTS: [&str; 4] =
    ["cached SSO token", "sso/cache", "SSO token has expired", "UnauthorizedException"];
/// STS has no code of its own for a clock that is wrong.
const CLOCK_SKEW: [&str; 2] = ["Signature expired", "Signature not yet current"];

/// Keeps a provider's credentials for all of a connector's tasks, and renews them at half their life.
#[derive(Debug)]
pub(super) struct Leases {
    provider: Provider,
    current: Mutex<Option<Lease>>,
}

#[derive(Debug)]
struct Lease {
    credential: Arc<AwsCredential>,
    renewal: SystemTime,
    expiry: SystemTime,
}

impl Leases {
    pub fn new(provider: Provider) -> Self {
        Self { provider, current: Mutex::default() }
    }
}

#[async_trait]
impl CredentialProvider for Leases {
    type Credential = AwsCredential;

    async fn get_credential(&self) -> object_store::Result<Arc<AwsCredential>> {
        let mut current = self.current.lock().await;
        if let Some(lease) = current.as_ref().filter(|lease| SystemTime::now() < lease.renewal) {
            return Ok(lease.credential.clone());
        }
        let lease = match (self.provider.provide().await, current.as_mut()) {
            (Ok(credentials), _) => current.insert(Lease::new(&credentials)),
            (Err(_), Some(lease)) if SystemTime::now() < lease.expiry => {
                lease.renewal = lease.expiry.min(SystemTime::now() + PAUSE_AFTER_FAILURE);
                lease
            }
            (Err(error), earlier) => {
                let source = Box::new(explain(&error, earlier.is_some()));
                return Err(object_store::Error::Generic { store: "S3", source });
            }
        };
        Ok(lease.credential.clone())
    }
}

impl Lease {
    fn new(credentials: &Credentials) -> Self {
        let now = SystemTime::now();
        let expiry = credentials.expiry().unwrap_or(now + DEFAULT_LEASE);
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
fn explain(error: &CredentialsError, has_worked: bool) -> Fault {
    let causes = successors(Some(error as &dyn Error), |&error| error.source());
    let text = causes.clone().last().unwrap_or(error).to_string();
    let needs_sso_login = causes.clone().any(|cause| {
        let text = cause.to_string();
        SSO_LOGIN_FAULTS.iter().any(|words| text.contains(words))
    });
    let is_absent = causes.filter_map(|cause| cause.downcast_ref()).any(|cause| {
        matches!(cause, CredentialsError::CredentialsNotLoaded(_) | CredentialsError::InvalidConfiguration(_))
    });
    let says = |words: &[&str]| words.iter().any(|word| text.contains(word));
    if says(&REFUSALS) && !says(&CLOCK_SKEW) {
        Fault::Refused(format!(
            "STS refused the role: {text}; check `aws.sts.role.arn` and the role's trust policy"
        ))
    } else if needs_sso_login {
        // The token's file is read for each attempt, so a login mends this without a restart.
        Fault::Transient(format!("the profile has no valid SSO token: {text}; run `aws sso login`"))
    } else if is_absent && !has_worked {
        Fault::Refused(format!(
            "found no credentials: {text}; set `aws.access.key.id` and `aws.secret.access.key`, or give the process a role"
        ))
    } else {
        Fault::Transient(format!("cannot get credentials: {text}"))
    }
}
