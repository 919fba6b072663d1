//! S3's requests, by way of `object_store`.

use std::ops::Range;
use std::sync::OnceLock;

use async_trait::async_trait;
use bytes::Bytes;
use culvert_config::Section;
use culvert_plugin::Outages;
use http::header::{IF_MATCH, IF_NONE_MATCH, SERVER};
use http::{HeaderMap, HeaderValue};
use jiff::Timestamp;
use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::list::{PaginatedListOptions, PaginatedListStore};
use object_store::multipart::{MultipartStore, PartId};
use object_store::path::Path;
use object_store::{
    ClientOptions, GetOptions, ObjectMeta, ObjectStore, ObjectStoreExt, PutPayload, RetryConfig,
};
use secrecy::{ExposeSecret, SecretString};
use url::Url;

use super::checksum::{Checksum, Chooser, md5_of};
use super::transport::{Transport, with_reply_headers};
use super::{
    Access, Condition, ConditionSupport, Existing, Fault, Head, Listed, Store, credentials, refusal,
};
use crate::keys;

const ORIGIN_HEADER: &str = "x-amz-meta-culvert-origin";
/// Leads the id that we give out for an upload that was created with a CRC.
const CRC_MARK: &str = "crc64nvme:";

pub(super) struct S3Settings {
    pub bucket: String,
    /// `None` for AWS.
    pub custom_endpoint: Option<Url>,
    pub checksum: Option<Checksum>,
    /// `None` leaves it to the store's answers.
    checks_conditions: Option<bool>,
    builder: Box<AmazonS3Builder>,
    is_plain: bool,
    proxy: Option<SecretString>,
    acl: Option<&'static str>,
}

pub(super) struct S3 {
    bucket: String,
    builder: AmazonS3Builder,
    acl: Option<&'static str>,
    chooser: Chooser,
    sends_conditions: bool,
    condition_support: OnceLock<ConditionSupport>,
}

impl S3Settings {
    pub fn read(
        file: &Section<'_>,
        access: &Access,
        endpoint: Option<Url>,
        bucket: Option<&str>,
    ) -> Option<Self> {
        let (encryption, checksum) = (file.get(&keys::ENCRYPTION), Checksum::read(file));
        let region = file.parse(&keys::REGION, parse_region)?;
        let (credentials, bucket) = (credentials::read(file, access, region)?, bucket?);
        let is_plain = endpoint.as_ref().is_some_and(|url| url.scheme() == "http");
        let is_aws = |url: &Url| {
            url.domain()
                .is_some_and(|host| host.ends_with(".amazonaws.com") || host.ends_with(".amazonaws.com.cn"))
        };
        let custom_endpoint = endpoint.clone().filter(|url| !is_aws(url));
        let checks_conditions =
            file.get(&keys::CONDITIONS).parse().ok().or(custom_endpoint.is_none().then_some(true));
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
        Some(Self {
            bucket: bucket.to_owned(),
            custom_endpoint,
            checksum,
            checks_conditions,
            builder: Box::new(builder),
            is_plain,
            proxy: access.proxy.clone(),
            acl: access.acl,
        })
    }

    pub fn open(&self, outages: &Outages) -> Result<S3, Fault> {
        let proxy = self.proxy.as_ref().map(ExposeSecret::expose_secret);
        let transport = Transport::new(self.is_plain, proxy, outages)
            .map_err(|cause| cannot_set_up(cause.without_url()))?;
        let condition_support = match self.checks_conditions {
            Some(true) => ConditionSupport::Checked.into(),
            Some(false) => ConditionSupport::Doubtful.into(),
            None => OnceLock::new(),
        };
        Ok(S3 {
            bucket: self.bucket.clone(),
            builder: self.builder.clone().with_http_connector(transport),
            acl: self.acl,
            chooser: Chooser::new(self.checksum),
            sends_conditions: self.checks_conditions != Some(false),
            condition_support,
        })
    }
}

fn cannot_set_up(cause: impl std::fmt::Display) -> Fault {
    Fault::Refused(format!("cannot set up the S3 client: {cause}"))
}

fn parse_region(text: &str) -> Result<&str, String> {
    let is_word =
        !text.is_empty() && text.chars().all(|it| it.is_ascii_alphanumeric() || matches!(it, '-' | '_'));
    is_word.then_some(text).ok_or_else(|| format!("`{text}` is not a region; write one such as eu-west-1"))
}

impl S3 {
    /// A client for one request. `object_store` fixes the checksum and the headers when a client is built, which
    /// costs little, since all share one transport.
    fn client(&self, checksum: Checksum, headers: HeaderMap) -> Result<AmazonS3, Fault> {
        let options = ClientOptions::new().with_default_content_type("application/octet-stream");
        let mut builder = self.builder.clone().with_client_options(options.with_default_headers(headers));
        if checksum != Checksum::Sha256 {
            builder = builder.with_checksum_algorithm(object_store::aws::Checksum::CRC64NVME);
        }
        builder.with_unsigned_payload(checksum == Checksum::Crc).build().map_err(cannot_set_up)
    }

    /// A client for a request without a body.
    fn plain_client(&self) -> Result<AmazonS3, Fault> {
        self.client(Checksum::Sha256, HeaderMap::new())
    }

    /// What S3 takes only on the request that creates an object.
    fn creation_headers(&self, origin: Option<&str>) -> Result<HeaderMap, Fault> {
        let mut headers = HeaderMap::new();
        for (name, value) in [("x-amz-acl", self.acl), (ORIGIN_HEADER, origin)] {
            if let Some(value) = value {
                headers.insert(name, header_value(value)?);
            }
        }
        Ok(headers)
    }

    fn condition_headers(&self, condition: &Condition) -> Result<HeaderMap, Fault> {
        let mut headers = HeaderMap::new();
        match condition {
            Condition::Absent if self.sends_conditions => headers.insert(IF_NONE_MATCH, header_value("*")?),
            Condition::Tagged(tag) if self.sends_conditions => headers.insert(IF_MATCH, header_value(tag)?),
            _ => None,
        };
        Ok(headers)
    }

    /// Sends `content` through the client that `request` is given, again with an MD5 if the bucket asks for one.
    async fn send_body<T, Reply: Future<Output = object_store::Result<T>>>(
        &self,
        name: &str,
        checksum: Checksum,
        mut headers: HeaderMap,
        content: &PutPayload,
        request: impl Fn(AmazonS3) -> Reply,
    ) -> Result<T, Fault> {
        loop {
            let has_md5 = self.chooser.adds_md5();
            if has_md5 {
                headers.insert("content-md5", header_value(&md5_of(content))?);
            }
            match with_reply_headers(request(self.client(checksum, headers.clone())?)).await {
                (Ok(answer), reply) => {
                    self.note_reply(checksum, &reply);
                    return Ok(answer);
                }
                (Err(error), _) if !has_md5 && refusal::asks_for_md5(&error) => self.chooser.require_md5(),
                (Err(error), _) => return Err(self.explain(name)(error)),
            }
        }
    }

    /// Learns from the reply to a write. MinIO has checked conditions for longer than it has known this CRC.
    fn note_reply(&self, sent: Checksum, reply: &HeaderMap) {
        let has_crc = self.chooser.note_reply(sent, reply);
        let is_recent_minio =
            has_crc && reply.get(SERVER).is_some_and(|server| server.as_bytes().starts_with(b"MinIO"));
        _ = self.condition_support.set(if is_recent_minio {
            ConditionSupport::Checked
        } else {
            ConditionSupport::Doubtful
        });
    }

    fn explain(&self, name: &str) -> impl Fn(object_store::Error) -> Fault {
        move |error| refusal::explain(&error, &self.bucket, name, refusal::TO_WRITE)
    }

    /// Makes the first request for an object, again if the store may have refused it for its CRC.
    async fn begin<T, Reply: Future<Output = Result<T, Fault>>>(
        &self,
        request: impl Fn(Checksum) -> Reply,
    ) -> Result<T, Fault> {
        let checksum = self.chooser.for_new_object();
        match request(checksum).await {
            Err(fault) if self.chooser.falls_back(checksum, &fault) => request(Checksum::Sha256).await,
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
    fn fall_back_in_upload(&self, sent: Checksum, fault: Fault) -> Fault {
        if self.chooser.falls_back(sent, &fault) { Fault::UploadLost(fault.to_string()) } else { fault }
    }
}

fn path(name: &str) -> Result<Path, Fault> {
    Path::parse(name).map_err(|cause| Fault::Refused(cause.to_string()))
}

fn header_value(text: &str) -> Result<HeaderValue, Fault> {
    HeaderValue::from_str(text).map_err(|_| Fault::Refused(format!("{text:?} cannot be sent as a header")))
}

fn listed(ObjectMeta { location, size, e_tag, last_modified, .. }: ObjectMeta) -> Listed {
    let modified = Timestamp::from_millisecond(last_modified.timestamp_millis()).unwrap_or_default();
    Listed { name: location.as_ref().into(), bytes: size, tag: e_tag.map(Into::into), modified }
}

#[async_trait]
impl Store for S3 {
    async fn put(
        &self,
        name: &str,
        content: PutPayload,
        origin: Option<&str>,
        condition: Condition,
    ) -> Result<(), Fault> {
        let (path, content) = (&path(name)?, &content);
        let mut headers = self.creation_headers(origin)?;
        headers.extend(self.condition_headers(&condition)?);
        let headers = &headers;
        let put = |client: AmazonS3| async move { client.put(path, content.clone()).await };
        self.begin(|checksum| async move {
            self.send_body(name, checksum, headers.clone(), content, put).await.map(drop)
        })
        .await
    }

    async fn create(&self, name: &str, origin: Option<&str>) -> Result<String, Fault> {
        let (path, headers) = (&path(name)?, &self.creation_headers(origin)?);
        self.begin(|checksum| async move {
            let id = self
                .client(checksum, headers.clone())?
                .create_multipart(path)
                .await
                .map_err(self.explain(name))?;
            Ok(if checksum == Checksum::Sha256 { id } else { format!("{CRC_MARK}{id}") })
        })
        .await
    }

    async fn put_part(
        &self,
        name: &str,
        upload: &str,
        index: usize,
        content: PutPayload,
    ) -> Result<PartId, Fault> {
        let (checksum, id) = self.resume(upload);
        let (path, id, content) = (&path(name)?, &id, &content);
        let put = |client: AmazonS3| async move { client.put_part(path, id, index, content.clone()).await };
        let part = self.send_body(name, checksum, HeaderMap::new(), content, put).await;
        part.map_err(|fault| self.fall_back_in_upload(checksum, fault))
    }

    async fn complete(
        &self,
        name: &str,
        upload: &str,
        parts: Vec<PartId>,
        condition: Condition,
    ) -> Result<(), Fault> {
        let (checksum, id) = self.resume(upload);
        let client = self.client(checksum, self.condition_headers(&condition)?)?;
        match client.complete_multipart(&path(name)?, &id, parts).await {
            Err(error) if !refusal::is_false_alarm(&error) => Err(match self.explain(name)(error) {
                // The same upload can be completed without the condition.
                fault @ Fault::Unsupported(_) if condition != Condition::None => fault,
                fault => self.fall_back_in_upload(checksum, fault),
            }),
            _ => Ok(()),
        }
    }

    async fn abort(&self, name: &str, upload: &str) -> Result<(), Fault> {
        let (_, id) = self.resume(upload);
        self.plain_client()?.abort_multipart(&path(name)?, &id).await.map_err(self.explain(name))
    }

    async fn list(&self, prefix: &str, page: Option<String>) -> Result<(Vec<Listed>, Option<String>), Fault> {
        let options = PaginatedListOptions { page_token: page, ..PaginatedListOptions::default() };
        let page = self.plain_client()?.list_paginated(Some(prefix), options).await;
        let page =
            page.map_err(|error| refusal::explain(&error, &self.bucket, "a listing", refusal::TO_READ))?;
        // Some stores end a listing with an empty token.
        let next = page.page_token.filter(|token| !token.is_empty());
        Ok((page.result.objects.into_iter().map(listed).collect(), next))
    }

    async fn get(&self, name: &str, range: Range<u64>, tag: Option<&str>) -> Result<(Bytes, Listed), Fault> {
        let (path, options) = (path(name)?, GetOptions::new().with_range(Some(range)).with_if_match(tag));
        let client = self.plain_client()?;
        let read = async {
            let reply = client.get_opts(&path, options).await?;
            let object = listed(reply.meta.clone());
            Ok((reply.bytes().await?, object))
        };
        read.await.map_err(|error| refusal::explain(&error, &self.bucket, name, refusal::TO_READ))
    }

    async fn head(&self, name: &str) -> Result<Head, Fault> {
        let (client, path) = (self.plain_client()?, path(name)?);
        let (outcome, headers) = with_reply_headers(client.head(&path)).await;
        let object = match outcome {
            Ok(object) => object,
            Err(object_store::Error::NotFound { .. }) => return Ok(Head::Missing),
            Err(object_store::Error::PermissionDenied { .. }) => return Ok(Head::Hidden),
            Err(error) => {
                return match refusal::explain(&error, &self.bucket, name, refusal::TO_READ) {
                    // A reply to HEAD has no body, so an expired token looks like any other bad request.
                    Fault::Unsupported(cause) => Err(Fault::Transient(cause)),
                    fault => Err(fault),
                };
            }
        };
        let origin =
            headers.get(ORIGIN_HEADER).map(|origin| String::from_utf8_lossy(origin.as_bytes()).into_owned());
        Ok(Head::Found(Existing {
            listed: listed(object),
            origin,
            expires: headers.contains_key("x-amz-expiration"),
        }))
    }

    fn condition_support(&self) -> ConditionSupport {
        self.condition_support.get().copied().unwrap_or(ConditionSupport::Unknown)
    }

    /// Aborting an upload that never was takes no permission that the sink does not need anyway.
    async fn probe(&self) -> Result<(), Fault> {
        match self.abort("culvert-check", "bm9uZQ").await {
            Err(Fault::UploadLost(_)) => Ok(()),
            outcome => outcome,
        }
    }
}
