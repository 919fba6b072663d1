//! Who the sink is to S3: a role, a configured pair, or whatever a provider finds.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use aws_config::Region;
use aws_config::default_provider::credentials::DefaultCredentialsChain;
use aws_config::ecs::EcsCredentialsProvider;
use aws_config::environment::EnvironmentVariableCredentialsProvider;
use aws_config::imds::credentials::ImdsCredentialsProvider;
use aws_config::meta::credentials::CredentialsProviderChain;
use aws_config::profile::ProfileFileCredentialsProvider;
use aws_config::provider_config::ProviderConfig;
use aws_config::sts::AssumeRoleProvider;
use aws_config::web_identity_token::WebIdentityTokenCredentialsProvider;
use aws_credential_types::provider::error::CredentialsError;
use aws_credential_types::provider::{ProvideCredentials, SharedCredentialsProvider};
use aws_runtime::env_config::file::{EnvConfigFileKind, EnvConfigFiles};
use culvert_config::key_type::Text;
use culvert_config::{Key, Section};
use object_store::StaticCredentialProvider;
use object_store::aws::{AwsCredential, AwsCredentialProvider};
use secrecy::{ExposeSecret, SecretString};
use tokio::time::timeout;
use url::Url;

use super::lease::Leases;
use super::{Access, parse_endpoint};
use crate::keys;

const PATIENCE: Duration = Duration::from_secs(20);
/// The provider classes of both Java SDKs, without their packages.
const CLASSES: [(&str, Source); 9] = [
    ("DefaultAWSCredentialsProviderChain", Source::DefaultChain),
    ("DefaultCredentialsProvider", Source::DefaultChain),
    ("EnvironmentVariableCredentialsProvider", Source::Environment),
    ("ProfileCredentialsProvider", Source::Profile),
    ("WebIdentityTokenCredentialsProvider", Source::WebIdentity),
    ("WebIdentityTokenFileCredentialsProvider", Source::WebIdentity),
    ("ContainerCredentialsProvider", Source::Container),
    ("InstanceProfileCredentialsProvider", Source::Instance),
    ("EC2ContainerCredentialsProviderWrapper", Source::ContainerOrInstance),
];

#[derive(Clone, Debug)]
enum Source {
    Role(Role),
    DefaultChain,
    Environment,
    Profile,
    NamedProfile { name: Option<String>, file: Option<PathBuf> },
    WebIdentity,
    Container,
    Instance,
    ContainerOrInstance,
}

#[derive(Clone, Debug)]
struct Role {
    arn: String,
    session: String,
    external_id: Option<SecretString>,
    duration: Duration,
    endpoint: Option<Url>,
}

pub(super) fn read(file: &Section<'_>, access: &Access, region: &str) -> Option<AwsCredentialProvider> {
    let (role, pair) = (read_role(file), read_pair(file));
    let source = match (role, pair) {
        (Some(role), _) => Source::Role(role),
        (None, Some(pair)) => {
            let token = access.session_token.as_ref().map(|token| token.expose_secret().to_owned());
            return Some(Arc::new(StaticCredentialProvider::new(AwsCredential { token, ..pair })));
        }
        (None, None) if access.profile.is_some() || access.profile_file.is_some() => {
            Source::NamedProfile { name: access.profile.clone(), file: access.profile_file.clone() }
        }
        (None, None) if file.is_set(&keys::PROVIDER) => file.parse(&keys::PROVIDER, parse_class)?,
        (None, None) => Source::DefaultChain,
    };
    let region = Region::new(region.to_owned());
    Some(Arc::new(Leases::new(Provider { source, region })))
}

fn read_role(file: &Section<'_>) -> Option<Role> {
    let text = |key| file.given(key).map(str::to_owned);
    let duration = file.get(&keys::ROLE_SECONDS);
    // The original's default stands for the region's endpoint, whose credentials work everywhere.
    let endpoint = file.parse(&keys::STS_ENDPOINT, parse_endpoint);
    let endpoint = endpoint.filter(|url| url.as_str() != "https://sts.amazonaws.com/");
    match (text(&keys::ROLE), text(&keys::ROLE_SESSION)) {
        (Some(arn), Some(session)) => {
            let external_id = file.get(&keys::ROLE_EXTERNAL_ID);
            return Some(Role { arn, session, external_id, duration, endpoint });
        }
        (Some(_), None) => warn_of_half(file, &keys::ROLE, keys::ROLE_SESSION.name),
        (None, Some(_)) => warn_of_half(file, &keys::ROLE_SESSION, keys::ROLE.name),
        (None, None) => {}
    }
    None
}

fn read_pair(file: &Section<'_>) -> Option<AwsCredential> {
    let both = [&keys::ACCESS_KEY, &keys::SECRET_KEY];
    for key in both.into_iter().filter(|key| file.is_set(key) && !file.is_given(key)) {
        file.error(key, "it is empty; remove the key, or give it a value");
    }
    for key in
        both.into_iter().filter(|key| file.exposed(key).is_some_and(|text| text.contains(char::is_control)))
    {
        file.error(key, "it holds a line break or another control character");
    }
    let pair = |[id, secret]: [Option<&str>; 2]| {
        Some(AwsCredential {
            key_id: file.raw(id?)?.into(),
            secret_key: file.raw(secret?)?.into(),
            token: None,
        })
    };
    let found = pair(both.map(|key| Some(key.name))).or_else(|| pair(both.map(|key| key.alias)));
    if let (None, Some(half)) = (&found, both.into_iter().find(|key| file.is_set(key))) {
        file.warn(half, "ignored, since an id and its secret count only together, and in one spelling");
    }
    found
}

fn warn_of_half(file: &Section<'_>, key: &Key<Text>, missing: &str) {
    file.warn(key, format_args!("ignored, as in Java, since `{missing}` is not set"));
}

fn parse_class(class: &str) -> Result<Source, String> {
    let simple = class.rsplit('.').next().unwrap_or(class);
    let known = CLASSES.into_iter().find(|(name, _)| *name == simple).map(|(_, source)| source);
    known.ok_or_else(|| {
        format!("`{class}` is not supported; use one of {}", CLASSES.map(|(name, _)| name).join(", "))
    })
}

/// Asks a [`Source`], which is not set up before a request, so that `check` stays offline.
#[derive(Debug)]
pub(super) struct Provider {
    source: Source,
    region: Region,
}

impl Provider {
    /// The SDK reads a profile only once, so each request has a new provider. Nor does it limit the wait for STS.
    pub async fn provide(&self) -> Result<aws_credential_types::Credentials, CredentialsError> {
        let request = Box::pin(async { self.build().await.provide_credentials().await });
        timeout(PATIENCE, request).await.map_err(|_| CredentialsError::provider_timed_out(PATIENCE))?
    }

    async fn build(&self) -> SharedCredentialsProvider {
        use SharedCredentialsProvider as Shared;
        let config = ProviderConfig::without_region().with_region(Some(self.region.clone()));
        let default_chain = || DefaultCredentialsChain::builder().region(self.region.clone()).build();
        let container = || EcsCredentialsProvider::builder().configure(&config).build();
        let instance = || ImdsCredentialsProvider::builder().configure(&config).build();
        match &self.source {
            Source::Role(role) => Shared::new(role.assume(default_chain().await, self.region.clone()).await),
            Source::DefaultChain => Shared::new(default_chain().await),
            Source::Environment => Shared::new(EnvironmentVariableCredentialsProvider::new()),
            Source::Profile => {
                Shared::new(ProfileFileCredentialsProvider::builder().configure(&config).build())
            }
            Source::NamedProfile { name, file } => {
                let mut profile = ProfileFileCredentialsProvider::builder().configure(&config);
                if let Some(name) = name {
                    profile = profile.profile_name(name);
                }
                if let Some(file) = file {
                    let files = EnvConfigFiles::builder().with_file(EnvConfigFileKind::Credentials, file);
                    profile = profile.profile_files(files.build());
                }
                Shared::new(profile.build())
            }
            Source::WebIdentity => {
                Shared::new(WebIdentityTokenCredentialsProvider::builder().configure(&config).build())
            }
            Source::Container => Shared::new(container()),
            Source::Instance => Shared::new(instance()),
            Source::ContainerOrInstance => Shared::new(
                CredentialsProviderChain::first_try("container", container()).or_else("instance", instance()),
            ),
        }
    }
}

impl Role {
    async fn assume(&self, caller: DefaultCredentialsChain, region: Region) -> AssumeRoleProvider {
        let mut config = aws_config::from_env().region(region).credentials_provider(caller);
        if let Some(endpoint) = &self.endpoint {
            config = config.endpoint_url(endpoint.as_str());
        }
        let mut role =
            AssumeRoleProvider::builder(&self.arn).session_name(&self.session).session_length(self.duration);
        if let Some(id) = &self.external_id {
            role = role.external_id(id.expose_secret());
        }
        role.configure(&config.load().await).build().await
    }
}
