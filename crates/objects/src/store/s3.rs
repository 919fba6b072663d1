//! S3's requests, by way of `object_store`.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use culvert_config::Section;
use http::{HeaderName, HeaderValue};
use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::client::{HttpConnector, ReqwestConnector};
use object_store::list::{PaginatedListOptions, PaginatedListStore};
use object_store::multipart::{MultipartStore, PartId};
use object_store::path::Path;
use object_store::{
    ClientOptions, GetOptions, ObjectMeta, ObjectStore, ObjectStoreExt, PutPayload, RetryConfig,
};
use secrecy::ExposeSecret;
use url::Url;

use super::checksum::{Checksum, Chooser, Connections};
use super::{Access, Fault, Listed, Store, credentials, refusal};
use crate::keys;

/// A request may take a minute, and on top of that the time to send a part this slowly.
const SLOWEST_BYTES_PER_SECOND: usize = 100_000;

/// Leads the id that we give out for an upload that was created with a CRC.
const CRC_MARK: &str = "crc64nvme:";

pub(super) struct S3Settings {
    pub bucket: String,
    pub checksum: Option<Checksum>,
    builder: Box<AmazonS3Builder>,
    options: Box<ClientOptions>,
    acl: Option<&'static str>,
}

pub(super) struct S3 {
    bucket: String,
    chooser: Arc<Chooser>,
    clients: Clients,
    /// With the ACL, if there is one. S3 takes that only on the request that creates an object.
    creators: Clients,
}

/// `object_store` fixes the checksum when a client is built.
struct Clients {
    sha256: AmazonS3,
    crc: AmazonS3,
    both: AmazonS3,
}

impl S3Settings {
    pub fn read(
        file: &Section<'_>,
        access: &Access,
        endpoint: Option<Url>,
        bucket: Option<&str>,
        part_bytes: usize,
    ) -> Option<Self> {
        let (encryption, checksum) = (file.choice(&keys::ENCRYPTION), Checksum::read(file));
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
        let mut builder = AmazonS3Builder::new()
            .with_bucket_name(bucket)
            .with_region(region)
            .with_credentials(credentials)
            .with_skip_signature(access.is_anonymous)
            .with_retry(RetryConfig { max_retries: 0, ..RetryConfig::default() });
        builder = match endpoint {
            Some(url) => builder.with_endpoint(url),
            None if region.starts_with("cn-") => {
                builder.with_endpoint(format!("https://s3.{region}.amazonaws.com.cn"))
            }
            // AWS's certificate does not cover a bucket's host name if that has further dots.
            None => builder.with_virtual_hosted_style_request(!bucket.contains('.')),
        };
        if !encryption.is_empty() {
            let key = "aws_server_side_encryption".parse().expect("object_store documents this key");
            builder = builder.with_config(key, encryption);
        }
        let (builder, options) = (Box::new(builder), Box::new(options));
        Some(Self { bucket: bucket.to_owned(), checksum, builder, options, acl: access.acl })
    }

    pub fn open(&self) -> Result<S3, Fault> {
        self.build().map_err(|cause| Fault::Refused(format!("cannot set up the S3 client: {cause}")))
    }

    fn build(&self) -> object_store::Result<S3> {
        let (http, chooser) =
            (ReqwestConnector::default().connect(&self.options)?, Arc::new(Chooser::new(self.checksum)));
        let builder =
            self.builder.clone().with_http_connector(Connections { http, chooser: chooser.clone() });
        let clients = |acl: Option<&'static str>| {
            let header = acl.map(|acl| (HeaderName::from_static("x-amz-acl"), HeaderValue::from_static(acl)));
            let options = self.options.clone().with_default_headers(header.into_iter().collect());
            Clients::new(builder.clone().with_client_options(options))
        };
        Ok(S3 { bucket: self.bucket.clone(), chooser, clients: clients(None)?, creators: clients(self.acl)? })
    }
}

impl Clients {
    fn new(builder: AmazonS3Builder) -> object_store::Result<Self> {
        let with_crc = builder.clone().with_checksum_algorithm(object_store::aws::Checksum::CRC64NVME);
        let crc = with_crc.clone().with_unsigned_payload(true).build()?;
        Ok(Self { sha256: builder.build()?, crc, both: with_crc.build()? })
    }

    fn with(&self, checksum: Checksum) -> &AmazonS3 {
        match checksum {
            Checksum::Sha256 => &self.sha256,
            Checksum::Crc => &self.crc,
            Checksum::Both => &self.both,
        }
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

    /// Makes the first request for an object, again if the store may have refused it for its CRC.
    async fn begin<T, Reply: Future<Output = object_store::Result<T>>>(
        &self,
        name: &str,
        request: impl Fn(Checksum) -> Reply,
    ) -> Result<T, Fault> {
        let checksum = self.chooser.for_new_object();
        match request(checksum).await.map_err(self.explain(name)) {
            Err(fault) if self.chooser.falls_back(checksum, &fault) => {
                request(Checksum::Sha256).await.map_err(self.explain(name))
            }
            outcome => outcome,
        }
    }

    /// The checksum for an upload's next request, and the store's id for it.
    fn resume(&self, upload: &str) -> (Checksum, String) {
        match upload.strip_prefix(CRC_MARK) {
            Some(id) => (self.chooser.with_crc(), id.to_owned()),
            None => (Checksum::Sha256, upload.to_owned()),
        }
    }

    /// An upload cannot change its checksum, so falling back takes a new one.
    fn explain_in_upload(&self, name: &str, sent: Checksum, error: object_store::Error) -> Fault {
        match self.explain(name)(error) {
            fault if self.chooser.falls_back(sent, &fault) => Fault::UploadLost(fault.to_string()),
            fault => fault,
        }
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
        let path = path(name)?;
        self.begin(name, |checksum| self.creators.with(checksum).put(&path, content.clone())).await.map(drop)
    }

    async fn create(&self, name: &str) -> Result<String, Fault> {
        let path = &path(name)?;
        let create = |checksum| async move {
            let id = self.creators.with(checksum).create_multipart(path).await?;
            Ok(if checksum == Checksum::Sha256 { id } else { format!("{CRC_MARK}{id}") })
        };
        self.begin(name, create).await
    }

    async fn put_part(
        &self,
        name: &str,
        upload: &str,
        index: usize,
        content: PutPayload,
    ) -> Result<PartId, Fault> {
        let (checksum, id) = self.resume(upload);
        let part = self.clients.with(checksum).put_part(&path(name)?, &id, index, content).await;
        part.map_err(|error| self.explain_in_upload(name, checksum, error))
    }

    async fn complete(&self, name: &str, upload: &str, parts: Vec<PartId>) -> Result<(), Fault> {
        let (checksum, id) = self.resume(upload);
        match self.clients.with(checksum).complete_multipart(&path(name)?, &id, parts).await {
            Err(error) if !refusal::is_false_alarm(&error) => {
                Err(self.explain_in_upload(name, checksum, error))
            }
            _ => Ok(()),
        }
    }

    async fn abort(&self, name: &str, upload: &str) -> Result<(), Fault> {
        let (_, id) = self.resume(upload);
        self.clients.sha256.abort_multipart(&path(name)?, &id).await.map_err(self.explain(name))
    }

    async fn list(&self, prefix: &str, page: Option<String>) -> Result<(Vec<Listed>, Option<String>), Fault> {
        let options = PaginatedListOptions { page_token: page, ..PaginatedListOptions::default() };
        let page = self.clients.sha256.list_paginated(Some(prefix), options).await;
        let page =
            page.map_err(|error| refusal::explain(&error, &self.bucket, "a listing", refusal::TO_READ))?;
        Ok((page.result.objects.into_iter().map(listed).collect(), page.page_token))
    }

    async fn get(&self, name: &str, range: Range<u64>, tag: Option<&str>) -> Result<(Bytes, Listed), Fault> {
        let (path, options) = (path(name)?, GetOptions::new().with_range(Some(range)).with_if_match(tag));
        let read = async {
            let reply = self.clients.sha256.get_opts(&path, options).await?;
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
