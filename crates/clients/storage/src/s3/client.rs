//! S3's requests, by way of `object_store`.

use std::ops::Range;
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use culvert_plugin::Outages;
use http::header::{IF_MATCH, IF_NONE_MATCH};
use http::{HeaderMap, HeaderValue};
use jiff::Timestamp;
use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::list::{PaginatedListOptions, PaginatedListStore};
use object_store::multipart::{MultipartStore, PartId};
use object_store::path::Path;
use object_store::{ClientOptions, GetOptions, ObjectMeta, ObjectStore, ObjectStoreExt, PutPayload};
use secrecy::ExposeSecret;

use super::capabilities::Capabilities;
use super::checksum::{Checksum, ChecksumPolicy, md5_of};
use super::errors;
use super::settings::{ConditionalWrites, S3SettingNames, S3Settings};
use super::transport::{ObjectHeaders, Transport};
use crate::store::{
    Condition, ConditionSupport, Existing, Head, Listed, PartPosition, Store, StoreError, UploadId,
    probe_with_timeout,
};

const ORIGIN_HEADER: &str = "x-amz-meta-culvert-origin";

/// One task's client.
pub(super) struct S3Client {
    bucket: String,
    builder: AmazonS3Builder,
    acl: Option<&'static str>,
    setting_names: &'static S3SettingNames,
    capabilities: Arc<Capabilities>,
    sends_conditions: bool,
}

fn cannot_set_up(cause: impl std::fmt::Display) -> StoreError {
    StoreError::Refused(format!("cannot set up the S3 client: {cause}"))
}

impl S3Client {
    /// `builder` has the bucket's address and credentials. `condition_support` is what is known before any request.
    pub fn new(
        settings: &S3Settings,
        builder: AmazonS3Builder,
        condition_support: ConditionSupport,
        outages: &Outages,
    ) -> Result<Self, StoreError> {
        let is_plain = settings.endpoint.as_ref().is_some_and(|url| url.scheme() == "http");
        let proxy = settings.proxy.as_ref().map(ExposeSecret::expose_secret);
        let capabilities = Arc::new(Capabilities::new(settings.checksum, condition_support));
        let transport =
            Transport::new(is_plain, proxy, settings.setting_names.endpoint, capabilities.clone(), outages)
                .map_err(|cause| cannot_set_up(cause.without_url()))?;
        Ok(Self {
            bucket: settings.bucket.clone(),
            builder: builder.with_http_connector(transport),
            acl: settings.acl,
            setting_names: settings.setting_names,
            capabilities,
            sends_conditions: settings.conditional_writes != ConditionalWrites::Unsupported,
        })
    }

    /// A client for one request. `object_store` fixes the checksum and the headers when a client is built, which
    /// costs little, since all share one transport.
    fn client(&self, checksum: Checksum, headers: HeaderMap) -> Result<AmazonS3, StoreError> {
        let options = ClientOptions::new().with_default_content_type("application/octet-stream");
        let mut builder = self.builder.clone().with_client_options(options.with_default_headers(headers));
        if checksum.has_crc() {
            builder = builder.with_checksum_algorithm(object_store::aws::Checksum::CRC64NVME);
        }
        builder.with_unsigned_payload(!checksum.has_sha256()).build().map_err(cannot_set_up)
    }

    /// A client for a request without a body.
    fn plain_client(&self) -> Result<AmazonS3, StoreError> {
        self.client(Checksum::Sha256, HeaderMap::new())
    }

    /// What S3 takes only on the request that creates an object.
    fn creation_headers(&self, origin: Option<&str>) -> Result<HeaderMap, StoreError> {
        let mut headers = HeaderMap::new();
        for (name, value) in [("x-amz-acl", self.acl), (ORIGIN_HEADER, origin)] {
            if let Some(value) = value {
                headers.insert(name, header_value(value)?);
            }
        }
        Ok(headers)
    }

    fn condition_headers(&self, condition: &Condition) -> Result<HeaderMap, StoreError> {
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
    ) -> Result<T, StoreError> {
        loop {
            let has_md5 = self.checksums().adds_md5();
            if has_md5 {
                headers.insert("content-md5", header_value(&md5_of(content))?);
            }
            match request(self.client(checksum, headers.clone())?).await {
                Ok(answer) => return Ok(answer),
                Err(error) if !has_md5 && errors::asks_for_md5(&error) => self.checksums().require_md5(),
                Err(error) => return Err(self.write_error(name, &error)),
            }
        }
    }

    fn checksums(&self) -> &ChecksumPolicy {
        &self.capabilities.checksums
    }

    fn write_error(&self, name: &str, error: &object_store::Error) -> StoreError {
        errors::explain(error, &self.bucket, name, errors::TO_WRITE, self.setting_names)
    }

    fn read_error(&self, name: &str, error: &object_store::Error) -> StoreError {
        errors::explain(error, &self.bucket, name, errors::TO_READ, self.setting_names)
    }

    /// Makes the first request for an object, again if the store may have refused it for its CRC.
    async fn begin<T, Reply: Future<Output = Result<T, StoreError>>>(
        &self,
        request: impl Fn(Checksum) -> Reply,
    ) -> Result<T, StoreError> {
        let checksum = self.checksums().for_new_object();
        match request(checksum).await {
            Err(error) if self.checksums().falls_back(checksum, &error) => request(Checksum::Sha256).await,
            outcome => outcome,
        }
    }

    /// An upload cannot change its checksum, so falling back takes a new one.
    fn fall_back_in_upload(&self, sent: Checksum, error: StoreError) -> StoreError {
        if self.checksums().falls_back(sent, &error) {
            StoreError::UploadLost(error.to_string())
        } else {
            error
        }
    }
}

fn path(name: &str) -> Result<Path, StoreError> {
    Path::parse(name).map_err(|cause| StoreError::Refused(cause.to_string()))
}

fn header_value(text: &str) -> Result<HeaderValue, StoreError> {
    HeaderValue::from_str(text)
        .map_err(|_| StoreError::Refused(format!("{text:?} cannot be sent as a header")))
}

fn listed(ObjectMeta { location, size, e_tag, last_modified, .. }: ObjectMeta) -> Listed {
    let modified = Timestamp::from_millisecond(last_modified.timestamp_millis()).unwrap_or_default();
    Listed { name: location.as_ref().into(), bytes: size, tag: e_tag.map(Into::into), modified }
}

#[async_trait]
impl Store for S3Client {
    async fn put(
        &self,
        name: &str,
        content: PutPayload,
        origin: Option<&str>,
        condition: Condition,
    ) -> Result<(), StoreError> {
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

    async fn create(&self, name: &str, origin: Option<&str>) -> Result<UploadId, StoreError> {
        let (path, headers) = (&path(name)?, &self.creation_headers(origin)?);
        self.begin(|checksum| async move {
            let id = self
                .client(checksum, headers.clone())?
                .create_multipart(path)
                .await
                .map_err(|error| self.write_error(name, &error))?;
            Ok(UploadId { id, has_crc: checksum.has_crc() })
        })
        .await
    }

    async fn put_part(
        &self,
        name: &str,
        upload: &UploadId,
        position: PartPosition,
        content: PutPayload,
    ) -> Result<PartId, StoreError> {
        let checksum = self.checksums().for_upload(upload);
        let (path, id, content) = (&path(name)?, &upload.id, &content);
        let put = |client: AmazonS3| async move {
            client.put_part(path, id, position.index, content.clone()).await
        };
        let part = self.send_body(name, checksum, HeaderMap::new(), content, put).await;
        part.map_err(|error| self.fall_back_in_upload(checksum, error))
    }

    async fn complete(
        &self,
        name: &str,
        upload: &UploadId,
        parts: Vec<PartId>,
        condition: Condition,
    ) -> Result<(), StoreError> {
        let checksum = self.checksums().for_upload(upload);
        let client = self.client(checksum, self.condition_headers(&condition)?)?;
        match client.complete_multipart(&path(name)?, &upload.id, parts).await {
            Err(error) if !errors::is_false_alarm(&error) => Err(match self.write_error(name, &error) {
                // The same upload can be completed without the condition.
                error @ StoreError::Unsupported(_) if condition != Condition::None => error,
                error => self.fall_back_in_upload(checksum, error),
            }),
            _ => Ok(()),
        }
    }

    async fn abort(&self, name: &str, upload: &UploadId) -> Result<(), StoreError> {
        self.plain_client()?
            .abort_multipart(&path(name)?, &upload.id)
            .await
            .map_err(|error| self.write_error(name, &error))
    }

    async fn list(
        &self,
        prefix: &str,
        page: Option<String>,
    ) -> Result<(Vec<Listed>, Option<String>), StoreError> {
        let options = PaginatedListOptions { page_token: page, ..PaginatedListOptions::default() };
        let page = self.plain_client()?.list_paginated(Some(prefix), options).await;
        let page = page.map_err(|error| self.read_error("a listing", &error))?;
        // Some stores end a listing with an empty token.
        let next = page.page_token.filter(|token| !token.is_empty());
        Ok((page.result.objects.into_iter().map(listed).collect(), next))
    }

    async fn get(
        &self,
        name: &str,
        range: Range<u64>,
        tag: Option<&str>,
    ) -> Result<(Bytes, Listed), StoreError> {
        let (path, options) = (path(name)?, GetOptions::new().with_range(Some(range)).with_if_match(tag));
        let client = self.plain_client()?;
        let read = async {
            let reply = client.get_opts(&path, options).await?;
            let object = listed(reply.meta.clone());
            Ok((reply.bytes().await?, object))
        };
        read.await.map_err(|error| self.read_error(name, &error))
    }

    async fn head(&self, name: &str) -> Result<Head, StoreError> {
        let (client, path) = (self.plain_client()?, path(name)?);
        let reply = match client.get_opts(&path, GetOptions::new().with_head(true)).await {
            Ok(reply) => reply,
            Err(object_store::Error::NotFound { .. }) => return Ok(Head::Missing),
            Err(object_store::Error::PermissionDenied { .. }) => return Ok(Head::Hidden),
            Err(error) => {
                return match self.read_error(name, &error) {
                    // A reply to HEAD has no body, so an expired token looks like any other bad request.
                    StoreError::Unsupported(cause) => Err(StoreError::Transient(cause)),
                    error => Err(error),
                };
            }
        };
        // An object that seems to have no origin may be replaced, so its headers must not go missing unnoticed.
        let Some(ObjectHeaders(headers)) = reply.extensions.get() else {
            return Err(StoreError::Refused(format!(
                "the headers of {name} were lost; this is a bug in Culvert"
            )));
        };
        let origin =
            headers.get(ORIGIN_HEADER).map(|origin| String::from_utf8_lossy(origin.as_bytes()).into_owned());
        Ok(Head::Found(Existing {
            listed: listed(reply.meta.clone()),
            origin,
            expires: headers.contains_key("x-amz-expiration"),
        }))
    }

    fn condition_support(&self) -> ConditionSupport {
        self.capabilities.condition_support()
    }

    /// Aborting an upload that never was takes no permission that the sink does not need anyway.
    async fn probe(&self) -> Result<(), StoreError> {
        let upload = UploadId { id: "bm9uZQ".to_owned(), has_crc: false };
        let abort = self.abort("culvert-check", &upload);
        match probe_with_timeout(self.setting_names.endpoint, abort).await {
            Err(StoreError::UploadLost(_)) => Ok(()),
            outcome => outcome,
        }
    }
}
