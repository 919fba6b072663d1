//! The keys that say who the sink is to S3: a role, else a key pair, else a provider's class.

use culvert_config::{KeyInfo, Section};
use culvert_storage::parse_endpoint;
use culvert_storage::s3::{Caller, CredentialSource, Credentials, Role};

use super::keys;
use crate::dialects::store_keys::{check_key_text, parse_provider_class};

pub(super) fn read(file: &Section<'_>) -> Option<Credentials> {
    let role = read_role(file);
    let key_pair = read_key_pair(file);
    let source = match (role, key_pair) {
        (Some(role), _) => CredentialSource::Role(Box::new(role)),
        (None, Some(key_pair)) => return Some(key_pair),
        (None, None) if file.is_set(&keys::PROVIDER) => {
            file.parse(&keys::PROVIDER, |class| parse_provider_class(class, &[]))?
        }
        (None, None) => CredentialSource::DefaultChain,
    };
    Some(Credentials::Provided(source))
}

fn read_role(file: &Section<'_>) -> Option<Role> {
    let duration = file.get(&keys::ROLE_SECONDS);
    // The original's default stands for the region's endpoint, whose credentials work everywhere.
    let endpoint = file.parse(&keys::STS_ENDPOINT, parse_endpoint);
    let endpoint = endpoint.filter(|url| url.as_str() != "https://sts.amazonaws.com/");
    match (file.given(&keys::ROLE), file.given(&keys::ROLE_SESSION)) {
        (Some(arn), Some(session)) => {
            let external_id = file.get(&keys::ROLE_EXTERNAL_ID);
            return Some(Role {
                arn: arn.to_owned(),
                session: session.to_owned(),
                external_id,
                duration,
                endpoint,
                region: None,
                caller: Caller::DefaultChain,
            });
        }
        (Some(_), None) => warn_of_half(file, &keys::ROLE, keys::ROLE_SESSION.name),
        (None, Some(_)) => warn_of_half(file, &keys::ROLE_SESSION, keys::ROLE.name),
        (None, None) => {}
    }
    None
}

fn warn_of_half(file: &Section<'_>, key: &KeyInfo, missing: &str) {
    file.warn(key, format_args!("ignored, as in Java, since `{missing}` is not set"));
}

fn read_key_pair(file: &Section<'_>) -> Option<Credentials> {
    let both = [&keys::ACCESS_KEY, &keys::SECRET_KEY];
    for key in both {
        if file.is_set(key) && !file.is_given(key) {
            file.error(key, "it is empty; remove the key, or give it a value");
        }
        check_key_text(file, key);
    }
    let under_names = |id_name: &str, secret_name: &str| {
        Some(Credentials::KeyPair {
            access_key_id: file.raw(id_name)?.into(),
            secret_access_key: file.raw(secret_name)?.into(),
            session_token: None,
        })
    };
    let key_pair = under_names(keys::ACCESS_KEY.name, keys::SECRET_KEY.name)
        .or_else(|| under_names(keys::ACCESS_KEY.alias?, keys::SECRET_KEY.alias?));
    if key_pair.is_none()
        && let Some(half) = both.into_iter().find(|key| file.is_set(key))
    {
        file.warn(half, "ignored, since an id and its secret count only together, and in one spelling");
    }
    key_pair
}
