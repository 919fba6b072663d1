//! The requests of GCS, by way of `object_store`.

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use bytes::Bytes;
use culvert_plugin::Outages;
use http::header::{ACCEPT_ENCODING, AUTHORIZATION, CONTENT_ENCODING};
use http::{HeaderMap, HeaderValue, StatusCode};
use object_store::gcp::{GoogleCloudStorage, GoogleCloudStorageBuilder};
use object_store::multipart::{MultipartStore, PartId};
use object_store::{ObjectStoreExt, PutPayload};
use secrecy::ExposeSecret;

use super::credentials::GcsCredentials;
use super::location::Bucket;
use super::tokens::Token;
use super::{errors, tokens};
use crate::remote::{
    Access, CONTENT_MD5, Failure, Hook, Transport, header_value, md5_of, path, reads, single_attempt,
};
use crate::store::{
    Condition, ConditionSupport, Existing, Head, Listed, PartPosition, Store, StoreError, UploadId,
    probe_with_timeout,
};

const ORIGIN_HEADER: &str = "x-goog-meta-culvert-origin";
const IF_GENERATION_MATCH: &str = "x-goog-if-generation-match";
/// How far Google's clock may be ahead of this one, when it finds that a token has expired.
const CLOCK_SKEW: Duration = Duration::from_secs(60);

/// One task's client.
pub(super) struct GcsClient {
    bucket: Arc<Bucket>,
    transport: Transport,
}

/// The headers that one request gets besides `object_store`'s, its token among them.
struct ExtraHeaders(HeaderMap);

impl Hook for ExtraHeaders {
    fn prepare(&self, request: &mut HeaderMap) {
        // `object_store` sends an empty token with an anonymous write.
        request.remove(AUTHORIZATION);
        request.extend(self.0.clone());
    }
}

impl GcsClient {
    pub fn new(bucket: Arc<Bucket>, outages: &Outages) -> Result<Self, StoreError> {
        let settings = &bucket.settings;
        let (proxy, user_agent) = (settings.proxy.as_ref(), settings.user_agent.as_deref());
        let transport =
            Transport::new(&bucket.endpoint, settings.setting_names.endpoint, proxy, user_agent, outages)?;
        Ok(Self { bucket, transport })
    }

    /// Makes the request about `name` that `call` asks of a client, with `headers` added to it.
    async fn send<T, Reply: Future<Output = Result<T, Failure>>>(
        &self,
        name: &str,
        access: Access,
        mut headers: HeaderMap,
        call: impl FnOnce(GoogleCloudStorage) -> Reply,
    ) -> Result<T, StoreError> {
        let token = self.token().await?;
        if let Some(token) = &token {
            headers.insert(AUTHORIZATION, bearer(token)?);
        }
        let failure = match call(self.client(headers)?).await {
            Ok(answer) => return Ok(answer),
            Err(failure) => failure,
        };
        // A token can expire on its way, as when the worker is frozen. The next attempt gets a new one.
        let has_expired = token.is_some_and(|token| token.expiry <= SystemTime::now() + CLOCK_SKEW);
        Err(failure.explain(|rejection| match rejection.status {
            Some(StatusCode::UNAUTHORIZED) if has_expired => StoreError::Transient(rejection.answer()),
            _ => errors::classify(rejection, &self.bucket.settings, name, access),
        }))
    }

    async fn token(&self) -> Result<Option<Token>, StoreError> {
        let settings = &self.bucket.settings;
        if matches!(settings.credentials, GcsCredentials::Anonymous) {
            return Ok(None);
        }
        let fetch = |has_worked| tokens::fetch(settings, &self.transport, has_worked);
        self.bucket.tokens.get(fetch).await.map(Some)
    }

    /// A client for one request. It costs little, since all share one transport.
    fn client(&self, headers: HeaderMap) -> Result<GoogleCloudStorage, StoreError> {
        GoogleCloudStorageBuilder::new()
            .with_bucket_name(&self.bucket.settings.bucket)
            .with_base_url(self.bucket.endpoint.as_str().trim_end_matches('/'))
            // Without a token, `object_store` would ask the metadata server for one.
            .with_bearer_token("")
            .with_retry(single_attempt())
            .with_http_connector(self.transport.with_hook(Arc::new(ExtraHeaders(headers))))
            .build()
            .map_err(|cause| StoreError::Refused(format!("cannot set up the GCS client: {cause}")))
    }

    /// What GCS takes only on the request that creates an object.
    fn creation_headers(&self, origin: Option<&str>) -> Result<HeaderMap, StoreError> {
        let mut headers = HeaderMap::new();
        if let Some(origin) = origin {
            headers.insert(ORIGIN_HEADER, header_value(origin)?);
        }
        if let Some(encoding) = &self.bucket.settings.content_encoding {
            headers.insert(CONTENT_ENCODING, header_value(encoding)?);
        }
        Ok(headers)
    }
}

fn bearer(token: &Token) -> Result<HeaderValue, StoreError> {
    let mut value = HeaderValue::from_str(&format!("Bearer {}", token.credential.expose_secret()))
        .map_err(|_| StoreError::Refused("the access token cannot be sent as a header".to_owned()))?;
    value.set_sensitive(true);
    Ok(value)
}

/// Asks for the stored bytes. GCS would otherwise unpack an object whose encoding is gzip, and ignore the range.
fn reading_headers() -> HeaderMap {
    HeaderMap::from_iter([(ACCEPT_ENCODING, HeaderValue::from_static("gzip"))])
}

/// The object's tag is its generation, since that is what the condition of a write compares.
fn describe(listed: Listed, headers: &HeaderMap) -> Existing {
    let generation = reads::header_text(headers, "x-goog-generation");
    Existing {
        listed: Listed { tag: generation.map(Into::into), ..listed },
        origin: reads::header_text(headers, ORIGIN_HEADER),
        expires: headers.contains_key("x-goog-expiration"),
    }
}

#[async_trait]
impl Store for GcsClient {
    async fn put(
        &self,
        name: &str,
        content: PutPayload,
        origin: Option<&str>,
        condition: Condition,
    ) -> Result<(), StoreError> {
        let mut headers = self.creation_headers(origin)?;
        headers.insert(CONTENT_MD5, md5_of(&content));
        match condition {
            Condition::None => None,
            Condition::Absent => headers.insert(IF_GENERATION_MATCH, HeaderValue::from_static("0")),
            Condition::Tagged(generation) => headers.insert(IF_GENERATION_MATCH, header_value(&generation)?),
        };
        let put = |client: GoogleCloudStorage| async move { Ok(client.put(&path(name)?, content).await?) };
        self.send(name, Access::Write, headers, put).await.map(drop)
    }

    async fn create(&self, name: &str, origin: Option<&str>) -> Result<UploadId, StoreError> {
        let create =
            |client: GoogleCloudStorage| async move { Ok(client.create_multipart(&path(name)?).await?) };
        let id = self.send(name, Access::Write, self.creation_headers(origin)?, create).await?;
        Ok(UploadId { id, ..UploadId::default() })
    }

    async fn put_part(
        &self,
        name: &str,
        upload: &UploadId,
        position: PartPosition,
        content: PutPayload,
    ) -> Result<PartId, StoreError> {
        let headers = HeaderMap::from_iter([(CONTENT_MD5, md5_of(&content))]);
        let put = |client: GoogleCloudStorage| async move {
            Ok(client.put_part(&path(name)?, &upload.id, position.index, content).await?)
        };
        self.send(name, Access::Write, headers, put).await
    }

    /// GCS takes no condition with a multipart upload: see [`Self::condition_support`].
    async fn complete(
        &self,
        name: &str,
        upload: &UploadId,
        parts: Vec<PartId>,
        _: Condition,
    ) -> Result<(), StoreError> {
        let complete = |client: GoogleCloudStorage| async move {
            Ok(client.complete_multipart(&path(name)?, &upload.id, parts).await?)
        };
        self.send(name, Access::Write, HeaderMap::new(), complete).await.map(drop)
    }

    async fn abort(&self, name: &str, upload: &UploadId) -> Result<(), StoreError> {
        let abort = |client: GoogleCloudStorage| async move {
            Ok(client.abort_multipart(&path(name)?, &upload.id).await?)
        };
        self.send(name, Access::Write, HeaderMap::new(), abort).await
    }

    async fn list(
        &self,
        prefix: &str,
        page: Option<String>,
    ) -> Result<(Vec<Listed>, Option<String>), StoreError> {
        let list = |client| async move { reads::list(&client, prefix, page).await };
        self.send("a listing", Access::Read, HeaderMap::new(), list).await
    }

    async fn get(
        &self,
        name: &str,
        range: Range<u64>,
        tag: Option<&str>,
    ) -> Result<(Bytes, Listed), StoreError> {
        let get = |client| async move { reads::get(&client, name, range, tag).await };
        self.send(name, Access::Read, reading_headers(), get).await
    }

    async fn head(&self, name: &str) -> Result<Head, StoreError> {
        let head = |client| async move { reads::head(&client, name, describe).await };
        self.send(name, Access::Read, reading_headers(), head).await
    }

    /// GCS checks the condition of a put, and not that of a completion, so each name is looked at first.
    fn condition_support(&self) -> ConditionSupport {
        ConditionSupport::Doubtful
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
