//! Azure's requests. `object_store` reads and signs. The writes are made here, since its commit of a block list takes
//! neither metadata nor a condition.

use std::ops::Range;
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use culvert_plugin::Outages;
use http::header::{IF_MATCH, IF_NONE_MATCH};
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use object_store::azure::{AzureAuthorizer, MicrosoftAzure, MicrosoftAzureBuilder};
use object_store::multipart::PartId;
use object_store::{PutPayload, StaticCredentialProvider};
use url::Url;

use super::account::Account;
use super::errors;
use super::location::{AzureSettingNames, AzureSettings};
use crate::remote::{Access, Failure, Transport, header_value, new_request, path, reads, single_attempt};
use crate::store::{
    Condition, ConditionSupport, Existing, Head, Listed, PartPosition, Store, StoreError, UploadId,
    probe_with_timeout,
};

/// A metadata name must be an identifier, so it has no hyphen.
const ORIGIN_HEADER: &str = "x-ms-meta-culvertorigin";

/// One task's client.
pub(super) struct AzureClient {
    account: String,
    container: String,
    endpoint: Url,
    reader: MicrosoftAzure,
    transport: Transport,
    setting_names: &'static AzureSettingNames,
}

impl AzureClient {
    pub fn new(settings: &AzureSettings, outages: &Outages) -> Result<Self, StoreError> {
        let AzureSettings { container, login, proxy, user_agent, setting_names } = settings;
        let Account { name, endpoint, credential } = login
            .account()
            .map_err(|problem| StoreError::Refused(format!("`{}`: {problem}", setting_names.credentials)))?;
        let transport = Transport::new(
            &endpoint,
            setting_names.endpoint,
            proxy.as_ref(),
            user_agent.as_deref(),
            outages,
        )?;
        let reader = MicrosoftAzureBuilder::new()
            .with_account(&name)
            .with_container_name(container)
            .with_endpoint(endpoint.to_string())
            .with_credentials(Arc::new(StaticCredentialProvider::new(credential)))
            .with_retry(single_attempt())
            .with_http_connector(transport.clone())
            .build()
            .map_err(|cause| StoreError::Refused(format!("cannot set up the Azure client: {cause}")))?;
        Ok(Self { account: name, container: container.clone(), endpoint, reader, transport, setting_names })
    }

    /// Sends a PUT about the blob `name`.
    async fn write(
        &self,
        name: &str,
        query: &[(&str, &str)],
        headers: HeaderMap,
        body: PutPayload,
    ) -> Result<(), StoreError> {
        let mut url = self.endpoint.clone();
        url.path_segments_mut()
            .expect("an HTTP URL has a path")
            .push(&self.container)
            .extend(path(name)?.parts());
        for (parameter, value) in query {
            url.query_pairs_mut().append_pair(parameter, value);
        }
        let mut request = new_request(Method::PUT, url.as_str(), headers, body)?;
        let send = async {
            let credential = self.reader.credentials().get_credential().await?;
            AzureAuthorizer::new(&credential, &self.account).try_authorize(&mut request)?;
            self.transport.send(request, StatusCode::CREATED).await
        };
        send.await.map_err(|failure| self.explain(name, Access::Write, failure))
    }

    /// Writes a whole blob as an upload.
    async fn put_as_block(
        &self,
        name: &str,
        content: PutPayload,
        origin: Option<&str>,
        condition: Condition,
    ) -> Result<(), StoreError> {
        let upload = self.create(name, origin).await?;
        let mut blocks = Vec::new();
        if content.content_length() > 0 {
            blocks.push(self.put_part(name, &upload, PartPosition::default(), content).await?);
        }
        self.complete(name, &upload, blocks, condition).await
    }

    fn explain(&self, name: &str, access: Access, failure: Failure) -> StoreError {
        failure.explain(|rejection| {
            errors::classify(rejection, &self.container, name, access, self.setting_names)
        })
    }
}

/// The headers of a request that makes a blob visible.
fn publishing_headers(origin: Option<&str>, condition: &Condition) -> Result<HeaderMap, StoreError> {
    let mut headers = HeaderMap::new();
    if let Some(origin) = origin {
        headers.insert(ORIGIN_HEADER, header_value(origin)?);
    }
    match condition {
        Condition::None => None,
        Condition::Absent => headers.insert(IF_NONE_MATCH, HeaderValue::from_static("*")),
        Condition::Tagged(tag) => headers.insert(IF_MATCH, header_value(tag)?),
    };
    Ok(headers)
}

/// All the blocks of a name must have ids of one length. These have the 36 bytes of the Java SDK's, so that the blocks
/// that a crash of Java's has left are in nobody's way.
fn block_id(upload: &UploadId, index: usize) -> PartId {
    PartId { content_id: base64_simd::STANDARD.encode_to_string(format!("{}{index:06}", upload.id)) }
}

#[async_trait]
impl Store for AzureClient {
    async fn put(
        &self,
        name: &str,
        content: PutPayload,
        origin: Option<&str>,
        condition: Condition,
    ) -> Result<(), StoreError> {
        let mut headers = publishing_headers(origin, &condition)?;
        headers.insert("x-ms-blob-type", HeaderValue::from_static("BlockBlob"));
        let outcome = self.write(name, &[], headers, content.clone()).await;
        // Azurite counts a name as taken for a put, though not for a commit, if it has only uncommitted blocks.
        if outcome == Err(StoreError::Changed)
            && condition == Condition::Absent
            && !matches!(self.head(name).await?, Head::Found(_))
        {
            return self.put_as_block(name, content, origin, condition).await;
        }
        outcome
    }

    /// Azure knows only blocks. An upload is those whose ids start with the same 30 random digits.
    async fn create(&self, _: &str, origin: Option<&str>) -> Result<UploadId, StoreError> {
        let id = format!("{:030x}", fastrand::u128(..1 << 120));
        Ok(UploadId { id, has_crc: false, origin: origin.map(str::to_owned) })
    }

    async fn put_part(
        &self,
        name: &str,
        upload: &UploadId,
        position: PartPosition,
        content: PutPayload,
    ) -> Result<PartId, StoreError> {
        let block = block_id(upload, position.index);
        self.write(name, &[("comp", "block"), ("blockid", &block.content_id)], HeaderMap::new(), content)
            .await?;
        Ok(block)
    }

    async fn complete(
        &self,
        name: &str,
        upload: &UploadId,
        parts: Vec<PartId>,
        condition: Condition,
    ) -> Result<(), StoreError> {
        let mut list = r#"<?xml version="1.0" encoding="utf-8"?><BlockList>"#.to_owned();
        for part in parts {
            // `Latest` also finds a block that an unanswered attempt has committed.
            list += &format!("<Latest>{}</Latest>", part.content_id);
        }
        list += "</BlockList>";
        let headers = publishing_headers(upload.origin.as_deref(), &condition)?;
        self.write(name, &[("comp", "blocklist")], headers, list.into()).await
    }

    /// Azure has no such request. It drops the blocks at the next write to their name, or after a week.
    async fn abort(&self, _: &str, _: &UploadId) -> Result<(), StoreError> {
        Ok(())
    }

    /// The objects have no tags, since Azure's ETags say nothing about the contents.
    async fn list(
        &self,
        prefix: &str,
        page: Option<String>,
    ) -> Result<(Vec<Listed>, Option<String>), StoreError> {
        let page = reads::list(&self.reader, prefix, page).await;
        let (mut objects, next) = page.map_err(|failure| self.explain("a listing", Access::Read, failure))?;
        for object in &mut objects {
            object.tag = None;
        }
        Ok((objects, next))
    }

    async fn get(
        &self,
        name: &str,
        range: Range<u64>,
        tag: Option<&str>,
    ) -> Result<(Bytes, Listed), StoreError> {
        reads::get(&self.reader, name, range, tag)
            .await
            .map_err(|failure| self.explain(name, Access::Read, failure))
    }

    async fn head(&self, name: &str) -> Result<Head, StoreError> {
        let describe = |listed, headers: &HeaderMap| Existing {
            listed,
            origin: reads::header_text(headers, ORIGIN_HEADER),
            expires: headers.contains_key("x-ms-expiry-time"),
        };
        reads::head(&self.reader, name, describe)
            .await
            .map_err(|failure| self.explain(name, Access::Read, failure))
    }

    fn condition_support(&self) -> ConditionSupport {
        ConditionSupport::Checked
    }

    /// Committing a block that never was takes the permission to write, and writes nothing.
    async fn probe(&self) -> Result<(), StoreError> {
        let name = "culvert-check";
        let upload = self.create(name, None).await?;
        let commit = self.complete(name, &upload, vec![block_id(&upload, 0)], Condition::None);
        match probe_with_timeout(self.setting_names.endpoint, commit).await {
            Err(StoreError::UploadLost(_)) => Ok(()),
            outcome => outcome,
        }
    }
}
