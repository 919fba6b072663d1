//! S3's requests, by way of `object_store`.

use std::ops::Range;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use culvert_config::Section;
use http::{HeaderName, HeaderValue};
use object_store::aws::{AmazonS3, AmazonS3Builder, Checksum};
use object_store::list::{PaginatedListOptions, PaginatedListStore};
use object_store::multipart::{MultipartStore, PartId};
use object_store::path::Path;
use object_store::{
    ClientOptions, GetOptions, ObjectMeta, ObjectStore, ObjectStoreExt, PutPayload, RetryConfig,
};
use secrecy::ExposeSecret;
use url::Url;

use super::{Access, Fault, Listed, Store, credentials, refusal};
use crate::keys;

/// A request may take a minute, and on top of that the time to send a part this slowly.
const SLOWEST_BYTES_PER_SECOND: usize = 100_000;

pub(super) struct S3Settings {
    pub bucket: String,
    builder: Box<AmazonS3Builder>,
    /// With an ACL, which S3 takes only on the request that creates an object.
    creation_options: Option<Box<ClientOptions>>,
}

pub(super) struct S3 {
    bucket: String,
    client: AmazonS3,
    creator: AmazonS3,
}

impl S3Settings {
    pub fn read(
        file: &Section<'_>,
        access: &Access,
        endpoint: Option<Url>,
        bucket: Option<&str>,
        part_bytes: usize,
    ) -> Option<Self> {
        let (encryption, checksum) = (file.choice(&keys::ENCRYPTION), file.choice(&keys::CHECKSUM));
        let region = file.parse(&keys::REGION, parse_region)?;
        let (credentials, bucket) = (credentials::read(file, access, region)?, bucket?);
        let is_plain = endpoint.as_ref().is_some_and(|url| url.scheme() == "http");
        let mut options = ClientOptions::new()
            .with_allow_http(is_plain)
            .with_no_system_certificates(is_plain)
            .with_default_content_type("application/octet-stream")
            .with_timeout(Duration::from_secs(60 + (part_bytes / SLOWEST_BYTES_PER_SECOND) as u64));
        if let Some(proxy) = &access.proxy {
            options = options.with_proxy_url(proxy.expose_secret());
        }
        let with_acl = |acl| {
            let header = (HeaderName::from_static("x-amz-acl"), HeaderValue::from_static(acl));
            Box::new(options.clone().with_default_headers([header].into_iter().collect()))
        };
        let creation_options = access.acl.map(with_acl);
        let mut builder = AmazonS3Builder::new()
            .with_bucket_name(bucket)
            .with_region(region)
            .with_credentials(credentials)
            .with_skip_signature(access.is_anonymous)
            .with_client_options(options)
            .with_retry(RetryConfig { max_retries: 0, ..RetryConfig::default() });
        builder = match endpoint {
            Some(url) => builder.with_endpoint(url),
            None if region.starts_with("cn-") => {
                builder.with_endpoint(format!("https://s3.{region}.amazonaws.com.cn"))
            }
            // AWS's certificate does not cover a bucket's host name if that has further dots.
            None => builder.with_virtual_hosted_style_request(!bucket.contains('.')),
        };
        if checksum == "crc64nvme" {
            builder = builder.with_unsigned_payload(true).with_checksum_algorithm(Checksum::CRC64NVME);
        }
        if !encryption.is_empty() {
            let key = "aws_server_side_encryption".parse().expect("object_store documents this key");
            builder = builder.with_config(key, encryption);
        }
        Some(Self { bucket: bucket.to_owned(), builder: Box::new(builder), creation_options })
    }

    pub fn open(&self) -> Result<S3, Fault> {
        let build = |builder: AmazonS3Builder| {
            builder.build().map_err(|cause| Fault::Refused(format!("cannot set up the S3 client: {cause}")))
        };
        let client = build(*self.builder.clone())?;
        let creator = match self.creation_options.clone() {
            Some(options) => build(self.builder.clone().with_client_options(*options))?,
            None => client.clone(),
        };
        Ok(S3 { bucket: self.bucket.clone(), client, creator })
    }
}

fn parse_region(text: &str) -> Result<&str, String> {
    let is_word =
        !text.is_empty() && text.chars().all(|it| it.is_ascii_alphanumeric() || matches!(it, '-' | '_'));
    is_word.then_some(text).ok_or_else(|| format!("`{text}` is not a region; write one such as eu-west-1"))
}

impl S3 {
    fn explain(&self, name: &str) -> impl Fn(object_store::Error) -> Fault {
        move |error| refusal::explain(&error, &self.bucket, name, refusal::TO_WRITE)
    }
}

fn path(name: &str) -> Result<Path, Fault> {
    Path::parse(name).map_err(|cause| Fault::Refused(cause.to_string()))
}

fn listed(ObjectMeta { location, size, e_tag, .. }: ObjectMeta) -> Listed {
    Listed { name: location.as_ref().into(), bytes: size, tag: e_tag.map(Into::into) }
}

#[async_trait]
impl Store for S3 {
    async fn put(&self, name: &str, content: PutPayload) -> Result<(), Fault> {
        self.creator.put(&path(name)?, content).await.map(drop).map_err(self.explain(name))
    }

    async fn create(&self, name: &str) -> Result<String, Fault> {
        self.creator.create_multipart(&path(name)?).await.map_err(self.explain(name))
    }

    async fn put_part(
        &self,
        name: &str,
        upload: &str,
        index: usize,
        content: PutPayload,
    ) -> Result<PartId, Fault> {
        self.client
            .put_part(&path(name)?, &upload.to_owned(), index, content)
            .await
            .map_err(self.explain(name))
    }

    async fn complete(&self, name: &str, upload: &str, parts: Vec<PartId>) -> Result<(), Fault> {
        match self.client.complete_multipart(&path(name)?, &upload.to_owned(), parts).await {
            Err(error) if !refusal::is_false_alarm(&error) => Err(self.explain(name)(error)),
            _ => Ok(()),
        }
    }

    async fn abort(&self, name: &str, upload: &str) -> Result<(), Fault> {
        self.client.abort_multipart(&path(name)?, &upload.to_owned()).await.map_err(self.explain(name))
    }

    async fn list(&self, prefix: &str, page: Option<String>) -> Result<(Vec<Listed>, Option<String>), Fault> {
        let options = PaginatedListOptions { page_token: page, ..PaginatedListOptions::default() };
        let page = self.client.list_paginated(Some(prefix), options).await;
        let page =
            page.map_err(|error| refusal::explain(&error, &self.bucket, "a listing", refusal::TO_READ))?;
        Ok((page.result.objects.into_iter().map(listed).collect(), page.page_token))
    }

    async fn get(&self, name: &str, range: Range<u64>, tag: Option<&str>) -> Result<(Bytes, Listed), Fault> {
        let (path, options) = (path(name)?, GetOptions::new().with_range(Some(range)).with_if_match(tag));
        let read = async {
            let reply = self.client.get_opts(&path, options).await?;
            let object = listed(reply.meta.clone());
            Ok((reply.bytes().await?, object))
        };
        read.await.map_err(|error| refusal::explain(&error, &self.bucket, name, refusal::TO_READ))
    }

    /// Aborting an upload that never was takes no permission that the sink does not need anyway.
    async fn probe(&self) -> Result<(), Fault> {
        match self.abort("culvert-check", "bm9uZQ").await {
            Err(Fault::UploadLost(_)) => Ok(()),
            outcome => outcome,
        }
    }
}
