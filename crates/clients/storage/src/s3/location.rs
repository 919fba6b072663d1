//! A bucket in S3: its address, its limits, and what the clients of all of a connector's tasks share.

use std::fmt;
use std::sync::Arc;

use culvert_plugin::Outages;
use object_store::aws::{AmazonS3Builder, AwsCredential, AwsCredentialProvider};
use object_store::{RetryConfig, StaticCredentialProvider};
use secrecy::ExposeSecret;
use url::Url;

use super::client::S3Client;
use super::credential_cache::CredentialCache;
use super::credentials::{CredentialSource, Provider};
use super::settings::{ConditionalWrites, Credentials, Encryption, S3Settings};
use crate::store::{ConditionSupport, Limits, Location, Store, StoreError};

/// S3 refuses smaller parts, but only when it is asked to complete the object.
pub const MIN_PART_BYTES: usize = 5 << 20;
const LIMITS: Limits = Limits { max_parts: 10_000, max_segment_bytes: None };

/// A bucket in S3.
pub struct S3Location {
    settings: S3Settings,
    /// Its clones share one cache of credentials.
    builder: AmazonS3Builder,
}

impl S3Location {
    /// It sends no request, and looks for no credentials.
    pub fn new(settings: S3Settings) -> Self {
        let S3Settings { bucket, region, .. } = &settings;
        let mut builder = AmazonS3Builder::new()
            .with_bucket_name(bucket)
            .with_region(region)
            .with_credentials(credential_provider(&settings))
            .with_skip_signature(matches!(settings.credentials, Credentials::Anonymous))
            .with_retry(RetryConfig { max_retries: 0, ..RetryConfig::default() });
        builder = match &settings.endpoint {
            Some(url) => builder.with_endpoint(url.as_str()),
            None if region.starts_with("cn-") => {
                builder.with_endpoint(format!("https://s3.{region}.amazonaws.com.cn"))
            }
            // AWS's certificate does not cover a bucket's host name if that has further dots.
            None => builder.with_virtual_hosted_style_request(!bucket.contains('.')),
        };
        if let Some(encryption) = settings.encryption {
            let algorithm = match encryption {
                Encryption::Aes256 => "AES256",
                Encryption::Kms => "aws:kms",
                Encryption::DualLayerKms => "aws:kms:dsse",
            };
            let key = "aws_server_side_encryption".parse().expect("object_store documents this key");
            builder = builder.with_config(key, algorithm);
        }
        Self { settings, builder }
    }

    /// The endpoint, unless it is one of AWS's.
    fn custom_endpoint(&self) -> Option<&Url> {
        let is_aws = |host: &str| host.ends_with(".amazonaws.com") || host.ends_with(".amazonaws.com.cn");
        self.settings.endpoint.as_ref().filter(|url| !url.domain().is_some_and(is_aws))
    }
}

impl Location for S3Location {
    fn open(&self, outages: &Outages) -> Result<Arc<dyn Store>, StoreError> {
        let condition_support = match self.settings.conditional_writes {
            ConditionalWrites::Auto if self.custom_endpoint().is_some() => ConditionSupport::Unknown,
            ConditionalWrites::Auto | ConditionalWrites::Supported => ConditionSupport::Checked,
            ConditionalWrites::Unsupported => ConditionSupport::Doubtful,
        };
        Ok(Arc::new(S3Client::new(&self.settings, self.builder.clone(), condition_support, outages)?))
    }

    fn limits(&self) -> Limits {
        LIMITS
    }

    fn identity(&self) -> String {
        format!("{} {self}", self.custom_endpoint().map_or("", Url::as_str))
    }
}

impl fmt::Display for S3Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "s3://{}", self.settings.bucket)
    }
}

fn credential_provider(settings: &S3Settings) -> AwsCredentialProvider {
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
    Arc::new(CredentialCache::new(Provider::new(source, &settings.region), settings.setting_names))
}
