//! Finding credentials, by way of AWS's SDK.

use std::path::PathBuf;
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
use secrecy::{ExposeSecret, SecretString};
use tokio::time::timeout;
use url::Url;

const TIMEOUT: Duration = Duration::from_secs(20);

/// Where credentials are found.
#[derive(Clone, Debug)]
pub enum CredentialSource {
    /// STS, which is asked for a role.
    Role(Box<Role>),
    /// The first place that has any, in the order of AWS's SDKs.
    DefaultChain,
    /// The `AWS_` variables of the environment.
    Environment,
    /// A profile.
    Profile {
        /// `None` is the profile that the environment selects.
        name: Option<String>,
        /// The file of credentials that it is in. `None` stands for the usual files.
        file: Option<PathBuf>,
    },
    /// STS, in exchange for the token in the file that the environment names.
    WebIdentity,
    /// The endpoint that ECS and EKS give a container.
    Container,
    /// The metadata service of EC2.
    Instance,
    /// The container's endpoint, and else the instance's.
    ContainerOrInstance,
}

/// A role to assume.
#[derive(Clone, Debug)]
pub struct Role {
    /// The role's ARN.
    pub arn: String,
    /// The session's name.
    pub session: String,
    /// The id that the role's trust policy asks for, if it asks for one.
    pub external_id: Option<SecretString>,
    /// How long the credentials last.
    pub duration: Duration,
    /// Where STS is. `None` is the endpoint of `region`.
    pub endpoint: Option<Url>,
    /// The region of STS. `None` is the bucket's.
    pub region: Option<String>,
    /// Who asks for the role.
    pub caller: Caller,
}

/// Who signs the request for a role.
#[derive(Clone, Debug)]
pub enum Caller {
    /// Whoever the default chain finds.
    DefaultChain,
    /// A key pair from the config.
    KeyPair {
        /// The pair's id.
        access_key_id: SecretString,
        /// The pair's secret.
        secret_access_key: SecretString,
    },
}

/// Asks a [`CredentialSource`], which is not set up before a request, so that `check` stays offline.
#[derive(Debug)]
pub(super) struct Provider {
    source: CredentialSource,
    region: Region,
}

impl Provider {
    pub fn new(source: CredentialSource, region: &str) -> Self {
        Self { source, region: Region::new(region.to_owned()) }
    }

    /// The SDK reads a profile only once, so each request has a new provider. Nor does it limit the wait for STS.
    pub async fn provide(&self) -> Result<aws_credential_types::Credentials, CredentialsError> {
        let request = Box::pin(async { self.build().await.provide_credentials().await });
        timeout(TIMEOUT, request).await.map_err(|_| CredentialsError::provider_timed_out(TIMEOUT))?
    }

    async fn build(&self) -> SharedCredentialsProvider {
        use SharedCredentialsProvider as Shared;
        let config = ProviderConfig::without_region().with_region(Some(self.region.clone()));
        let default_chain = || DefaultCredentialsChain::builder().region(self.region.clone()).build();
        let container = || EcsCredentialsProvider::builder().configure(&config).build();
        let instance = || ImdsCredentialsProvider::builder().configure(&config).build();
        match &self.source {
            CredentialSource::Role(role) => {
                let caller = match &role.caller {
                    Caller::DefaultChain => Shared::new(default_chain().await),
                    Caller::KeyPair { access_key_id, secret_access_key } => {
                        let (id, secret) = (access_key_id.expose_secret(), secret_access_key.expose_secret());
                        Shared::new(aws_credential_types::Credentials::new(id, secret, None, None, "config"))
                    }
                };
                let region = role.region.clone().map_or_else(|| self.region.clone(), Region::new);
                Shared::new(role.assume(caller, region).await)
            }
            CredentialSource::DefaultChain => Shared::new(default_chain().await),
            CredentialSource::Environment => Shared::new(EnvironmentVariableCredentialsProvider::new()),
            CredentialSource::Profile { name, file } => {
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
            CredentialSource::WebIdentity => {
                Shared::new(WebIdentityTokenCredentialsProvider::builder().configure(&config).build())
            }
            CredentialSource::Container => Shared::new(container()),
            CredentialSource::Instance => Shared::new(instance()),
            CredentialSource::ContainerOrInstance => Shared::new(
                CredentialsProviderChain::first_try("container", container()).or_else("instance", instance()),
            ),
        }
    }
}

impl Role {
    async fn assume(&self, caller: SharedCredentialsProvider, region: Region) -> AssumeRoleProvider {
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
