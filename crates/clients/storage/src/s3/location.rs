//! A bucket in S3: its address, its limits, and what the clients of all of a connector's tasks share.

use std::fmt;
use std::sync::Arc;

use culvert_plugin::Outages;
use object_store::aws::{AmazonS3Builder, AwsCredentialProvider};
use url::Url;

use super::address::bucket_url;
use super::client::S3Client;
use super::options::S3Options;
use super::settings::{ConditionalWrites, Credentials, Encryption, S3Settings};
use super::signer::credential_provider;
use crate::remote::single_attempt;
use crate::store::{ConditionSupport, Limits, Location, Store, StoreError};

/// S3 refuses smaller parts, but only when it is asked to complete the object.
pub const MIN_PART_BYTES: usize = 5 << 20;
const LIMITS: Limits = Limits { max_parts: 10_000, max_segment_bytes: None };

/// A bucket in S3.
pub struct S3Location(Arc<Bucket>);

/// What the clients of one bucket share.
pub(super) struct Bucket {
    pub settings: S3Settings,
    pub options: S3Options,
    /// What the URLs of its objects start with, before a slash.
    pub url: String,
    pub credentials: AwsCredentialProvider,
}

impl S3Location {
    /// It sends no request, and looks for no credentials.
    pub fn new(settings: S3Settings) -> Self {
        Self::with_options(settings, S3Options::default())
    }

    /// As [`Self::new`], with other than the usual options.
    pub fn with_options(settings: S3Settings, options: S3Options) -> Self {
        let url =
            bucket_url(&settings.bucket, &settings.region, settings.endpoint.as_ref(), options.addressing);
        Self(Arc::new(Bucket { credentials: credential_provider(&settings), settings, options, url }))
    }

    /// The endpoint, unless it is one of AWS's.
    fn custom_endpoint(&self) -> Option<&Url> {
        let is_aws = |host: &str| host.ends_with(".amazonaws.com") || host.ends_with(".amazonaws.com.cn");
        self.0.settings.endpoint.as_ref().filter(|url| !url.domain().is_some_and(is_aws))
    }
}

impl Bucket {
    pub fn is_anonymous(&self) -> bool {
        matches!(self.settings.credentials, Credentials::Anonymous)
    }

    /// A builder with the bucket's address, credentials and encryption.
    pub fn builder(&self) -> AmazonS3Builder {
        let builder = AmazonS3Builder::new()
            .with_bucket_name(&self.settings.bucket)
            .with_region(&self.settings.region)
            // In this style, `object_store` takes the endpoint for the bucket's whole URL.
            .with_virtual_hosted_style_request(true)
            .with_endpoint(&self.url)
            .with_credentials(self.credentials.clone())
            .with_skip_signature(self.is_anonymous())
            .with_retry(single_attempt());
        let algorithm = "aws_server_side_encryption".parse().expect("object_store documents this key");
        match &self.settings.encryption {
            None => builder,
            Some(Encryption::Aes256) => builder.with_config(algorithm, "AES256"),
            Some(Encryption::Kms { key_id: None }) => builder.with_config(algorithm, "aws:kms"),
            Some(Encryption::Kms { key_id: Some(id) }) => builder.with_sse_kms_encryption(id),
            Some(Encryption::DualLayerKms { key_id: None }) => builder.with_config(algorithm, "aws:kms:dsse"),
            Some(Encryption::DualLayerKms { key_id: Some(id) }) => builder.with_dsse_kms_encryption(id),
            Some(Encryption::Customer(key)) => builder.with_ssec_encryption(key.base64()),
        }
    }
}

impl Location for S3Location {
    fn open(&self, outages: &Outages) -> Result<Arc<dyn Store>, StoreError> {
        let condition_support = match self.0.settings.conditional_writes {
            ConditionalWrites::Auto if self.custom_endpoint().is_some() => ConditionSupport::Unknown,
            ConditionalWrites::Auto | ConditionalWrites::Supported => ConditionSupport::Checked,
            ConditionalWrites::Unsupported => ConditionSupport::Doubtful,
        };
        Ok(Arc::new(S3Client::new(self.0.clone(), condition_support, outages)?))
    }

    fn limits(&self) -> Limits {
        LIMITS
    }

    fn identity(&self) -> String {
        format!("{} {self}", self.custom_endpoint().map_or("", Url::as_str))
    }

    fn requires_tags(&self) -> bool {
        self.0.options.requires_tags
    }
}

impl fmt::Display for S3Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "s3://{}", self.0.settings.bucket)
    }
}
