//! S3's requests, by way of `object_store`.

use std::ops::Range;
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use culvert_plugin::Outages;
use http::header::{IF_MATCH, IF_NONE_MATCH};
use http::{HeaderMap, StatusCode};
use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::multipart::{MultipartStore, PartId};
use object_store::{ClientOptions, ObjectStoreExt, PutPayload};

use super::capabilities::Capabilities;
use super::checksum::{Checksum, ChecksumPolicy};
use super::location::Bucket;
use super::settings::{ConditionalWrites, Encryption};
use super::{errors, tags};
use crate::remote::{CONTENT_MD5, Failure, Transport, header_value, md5_of, path, reads};
use crate::store::{
    Condition, ConditionSupport, Existing, Head, Listed, PartPosition, Store, StoreError, UploadId,
    probe_with_timeout,
};

const ORIGIN_HEADER: &str = "x-amz-meta-culvert-origin";

/// One task's client.
pub(super) struct S3Client {
    bucket: Arc<Bucket>,
    builder: AmazonS3Builder,
    transport: Transport,
    capabilities: Arc<Capabilities>,
}

fn cannot_set_up(cause: impl std::fmt::Display) -> StoreError {
    StoreError::Refused(format!("cannot set up the S3 client: {cause}"))
}

impl S3Client {
    /// `condition_support` is what is known before any request.
    pub fn new(
        bucket: Arc<Bucket>,
        condition_support: ConditionSupport,
        outages: &Outages,
    ) -> Result<Self, StoreError> {
        let settings = &bucket.settings;
        let url = bucket.url.parse().map_err(cannot_set_up)?;
        let transport =
            Transport::new(&url, settings.setting_names.endpoint, settings.proxy.as_ref(), None, outages)?;
        let capabilities = Arc::new(Capabilities::new(settings.checksum, condition_support));
        let builder = bucket.builder().with_http_connector(transport.with_hook(capabilities.clone()));
        Ok(Self { bucket, builder, transport, capabilities })
    }

    /// A client for one request. `object_store` fixes the checksum and the headers when a client is built, which
    /// costs little, since all share one transport.
    fn client(&self, checksum: Checksum, headers: HeaderMap) -> Result<AmazonS3, StoreError> {
        let options = ClientOptions::new().with_default_content_type(self.bucket.options.content_type);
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
        for (name, value) in [("x-amz-acl", self.bucket.settings.acl), (ORIGIN_HEADER, origin)] {
            if let Some(value) = value {
                headers.insert(name, header_value(value)?);
            }
        }
        Ok(headers)
    }

    fn condition_headers(&self, condition: &Condition) -> Result<HeaderMap, StoreError> {
        let mut headers = HeaderMap::new();
        let sends_conditions = self.bucket.settings.conditional_writes != ConditionalWrites::Unsupported;
        match condition {
            Condition::Absent if sends_conditions => headers.insert(IF_NONE_MATCH, header_value("*")?),
            Condition::Tagged(tag) if sends_conditions => headers.insert(IF_MATCH, header_value(tag)?),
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
                headers.insert(CONTENT_MD5, md5_of(content));
            }
            match request(self.client(checksum, headers.clone())?).await {
                Ok(answer) => return Ok(answer),
                Err(error) if !has_md5 && errors::asks_for_md5(&error) => self.checksums().require_md5(),
                Err(error) => return Err(self.write_error(name, error)),
            }
        }
    }

    fn checksums(&self) -> &ChecksumPolicy {
        &self.capabilities.checksums
    }

    /// `permit` is the advice if the request was denied.
    fn explain(&self, name: &str, failure: Failure, permit: &str) -> StoreError {
        let settings = &self.bucket.settings;
        failure.explain(|rejection| {
            errors::classify(rejection, &settings.bucket, name, permit, settings.setting_names)
        })
    }

    fn write_error(&self, name: &str, error: object_store::Error) -> StoreError {
        self.explain(name, error.into(), errors::TO_WRITE)
    }

    fn read_error(&self, name: &str, failure: Failure) -> StoreError {
        self.explain(name, failure, errors::TO_READ)
    }

    /// A reply to HEAD has no body, so an expired token looks like an object that is encrypted in another way.
    /// The reply to a GET tells them apart.
    async fn explain_bad_head(&self, name: &str, cause: String) -> StoreError {
        match self.get(name, 0..1, None).await {
            Err(StoreError::Unsupported(lasting)) => StoreError::Refused(lasting),
            _ => StoreError::Transient(cause),
        }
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
                .map_err(|error| self.write_error(name, error))?;
            Ok(UploadId { id, has_crc: checksum.has_crc(), origin: None })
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
        let mut headers = self.condition_headers(&condition)?;
        // S3 wants the customer's key once more if the upload has a checksum, and `object_store` leaves it out.
        if let Some(Encryption::Customer(key)) = &self.bucket.settings.encryption {
            headers.extend(key.headers());
        }
        let client = self.client(checksum, headers)?;
        match client.complete_multipart(&path(name)?, &upload.id, parts).await {
            Err(error) if !errors::is_false_alarm(&error) => Err(match self.write_error(name, error) {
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
            .map_err(|error| self.write_error(name, error))
    }

    async fn set_tags(&self, name: &str, tags: &[(String, String)]) -> Result<(), StoreError> {
        let send = async {
            self.transport.send(tags::request(&self.bucket, name, tags).await?, StatusCode::OK).await
        };
        send.await.map_err(|failure| self.explain(&format!("the tags of {name}"), failure, errors::TO_TAG))
    }

    async fn list(
        &self,
        prefix: &str,
        page: Option<String>,
    ) -> Result<(Vec<Listed>, Option<String>), StoreError> {
        let page = reads::list(&self.plain_client()?, prefix, page).await;
        page.map_err(|failure| self.read_error("a listing", failure))
    }

    async fn get(
        &self,
        name: &str,
        range: Range<u64>,
        tag: Option<&str>,
    ) -> Result<(Bytes, Listed), StoreError> {
        reads::get(&self.plain_client()?, name, range, tag)
            .await
            .map_err(|failure| self.read_error(name, failure))
    }

    async fn head(&self, name: &str) -> Result<Head, StoreError> {
        let describe = |listed, headers: &HeaderMap| Existing {
            listed,
            origin: reads::header_text(headers, ORIGIN_HEADER),
            expires: headers.contains_key("x-amz-expiration"),
        };
        let head = reads::head(&self.plain_client()?, name, describe).await;
        match head.map_err(|failure| self.read_error(name, failure)) {
            Err(StoreError::Unsupported(cause)) => Err(self.explain_bad_head(name, cause).await),
            outcome => outcome,
        }
    }

    fn condition_support(&self) -> ConditionSupport {
        self.capabilities.condition_support()
    }

    /// Aborting an upload that never was takes no permission that the sink does not need anyway.
    async fn probe(&self) -> Result<(), StoreError> {
        let upload = UploadId { id: "bm9uZQ".to_owned(), ..UploadId::default() };
        let abort = self.abort("culvert-check", &upload);
        match probe_with_timeout(self.bucket.settings.setting_names.endpoint, abort).await {
            Err(StoreError::UploadLost(_)) => Ok(()),
            outcome => outcome,
        }
    }
}
