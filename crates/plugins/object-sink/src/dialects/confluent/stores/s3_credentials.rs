//! The keys that say who the S3 sink is: a provider's class, and the key pair that beats those of AWS's SDKs.

use std::time::Duration;

use culvert_config::key_type::{Secret, Text};
use culvert_config::{Key, KeyInfo, SecretString, Section, keys, simple_name};
use culvert_storage::s3::{Caller, CredentialSource, Credentials, Role, parse_region};

use crate::dialects::store_keys::{check_key_text, parse_provider_class};

const ROLE_CLASS: &str = "AwsAssumeRoleCredentialsProvider";
const PAIR_CLASS: &str = "AivenAWSCredentialsProvider";
/// What STS gives unless it is asked for more, and what every role allows.
const ROLE_DURATION: Duration = Duration::from_secs(3600);

keys! {
    pub(super) KEYS;
    /// With its secret, static credentials. They beat the provider classes of AWS's SDKs, and sign the request for a role.
    ACCESS_KEY: Secret = Key::new("aws.access.key.id");
    /// The secret that goes with `aws.access.key.id`.
    SECRET_KEY: Secret = Key::new("aws.secret.access.key");
    /// The class that finds credentials: one from either of AWS's Java SDKs, `AwsAssumeRoleCredentialsProvider` or
    /// `AivenAWSCredentialsProvider`. Unset, the default chain.
    PROVIDER: Text = Key::new("s3.credentials.provider.class");
    /// The role that `AwsAssumeRoleCredentialsProvider` assumes.
    ROLE: Text = Key::new("s3.credentials.provider.sts.role.arn");
    /// The role's session name.
    ROLE_SESSION: Text = Key::new("s3.credentials.provider.sts.role.session.name");
    /// The role's external id.
    ROLE_EXTERNAL_ID: Secret = Key::new("s3.credentials.provider.sts.role.external.id");
    /// The region in which the role is assumed. Unset, `s3.region`.
    ROLE_REGION: Text = Key::new("s3.credentials.provider.sts.region");
    /// With its secret, the pair that signs the request for the role in place of `aws.access.key.id`.
    CALLER_ACCESS_KEY: Secret = Key::new("s3.credentials.provider.sts.aws.access.key.id");
    /// The secret of the pair that signs the request for the role.
    CALLER_SECRET_KEY: Secret = Key::new("s3.credentials.provider.sts.aws.secret.key.id");
    /// The id of the pair that `AivenAWSCredentialsProvider` gives.
    PROVIDED_ACCESS_KEY: Secret = Key::new("s3.credentials.provider.access_key_id");
    /// The secret of the pair that `AivenAWSCredentialsProvider` gives.
    PROVIDED_SECRET_KEY: Secret = Key::new("s3.credentials.provider.secret_access_key");
}

struct KeyPair {
    id: SecretString,
    secret: SecretString,
}

pub(super) fn read(file: &Section<'_>) -> Option<Credentials> {
    let class = file.given(&PROVIDER).map(simple_name);
    for (key, owner) in [(ROLE.info(), ROLE_CLASS), (PROVIDED_ACCESS_KEY.info(), PAIR_CLASS)] {
        if file.is_given(key) && class != Some(owner) {
            file.warn(key, format_args!("ignored, as in Java, since `{}` is not {owner}", PROVIDER.name));
        }
    }
    let key_pair = read_key_pair(file, &ACCESS_KEY, &SECRET_KEY);
    let source = match class {
        Some(ROLE_CLASS) => {
            let role = read_role(file, key_pair)?;
            return Some(Credentials::Provided(CredentialSource::Role(Box::new(role))));
        }
        Some(PAIR_CLASS) => {
            require(file, &[&PROVIDED_ACCESS_KEY, &PROVIDED_SECRET_KEY], PAIR_CLASS);
            return read_key_pair(file, &PROVIDED_ACCESS_KEY, &PROVIDED_SECRET_KEY).map(Credentials::from);
        }
        Some(_) => file.parse(&PROVIDER, |class| parse_provider_class(class, &[ROLE_CLASS, PAIR_CLASS]))?,
        None => CredentialSource::DefaultChain,
    };
    Some(key_pair.map_or(Credentials::Provided(source), Credentials::from))
}

fn read_role(file: &Section<'_>, key_pair: Option<KeyPair>) -> Option<Role> {
    require(file, &[&ROLE, &ROLE_SESSION], ROLE_CLASS);
    let caller = match read_key_pair(file, &CALLER_ACCESS_KEY, &CALLER_SECRET_KEY).or(key_pair) {
        Some(KeyPair { id, secret }) => Caller::KeyPair { access_key_id: id, secret_access_key: secret },
        None => Caller::DefaultChain,
    };
    let region = if file.is_given(&ROLE_REGION) { file.parse(&ROLE_REGION, parse_region) } else { None };
    Some(Role {
        arn: file.given(&ROLE)?.to_owned(),
        session: file.given(&ROLE_SESSION)?.to_owned(),
        external_id: file.get(&ROLE_EXTERNAL_ID),
        duration: ROLE_DURATION,
        endpoint: None,
        region: region.map(str::to_owned),
        caller,
    })
}

fn require(file: &Section<'_>, keys: &[&KeyInfo], class: &str) {
    for key in keys {
        if !file.is_given(key) {
            file.error(key, format_args!("{class} needs this key"));
        }
    }
}

fn read_key_pair(file: &Section<'_>, id_key: &Key<Secret>, secret_key: &Key<Secret>) -> Option<KeyPair> {
    check_key_text(file, id_key);
    check_key_text(file, secret_key);
    let half = match (file.get(id_key), file.get(secret_key)) {
        (Some(id), Some(secret)) => return Some(KeyPair { id, secret }),
        (None, None) => return None,
        (Some(_), None) => id_key,
        (None, Some(_)) => secret_key,
    };
    file.warn(half, "ignored, since an id and its secret count only together");
    None
}

impl From<KeyPair> for Credentials {
    fn from(KeyPair { id, secret }: KeyPair) -> Self {
        Self::KeyPair { access_key_id: id, secret_access_key: secret, session_token: None }
    }
}
