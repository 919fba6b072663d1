//! Listing and reading by way of `object_store`, which does both alike for every store.

use std::ops::Range;

use bytes::Bytes;
use http::HeaderMap;
use jiff::Timestamp;
use object_store::list::{PaginatedListOptions, PaginatedListStore};
use object_store::{GetOptions, ObjectMeta, ObjectStore};

use super::failure::Failure;
use super::request::path;
use super::transport::ObjectHeaders;
use crate::store::{Existing, Head, Listed, StoreError};

/// See [`Store::list`](crate::Store::list).
pub(crate) async fn list(
    client: &impl PaginatedListStore,
    prefix: &str,
    page: Option<String>,
) -> Result<(Vec<Listed>, Option<String>), Failure> {
    let options = PaginatedListOptions { page_token: page, ..PaginatedListOptions::default() };
    let page = client.list_paginated(Some(prefix), options).await?;
    // Some stores end a listing with an empty token.
    let next = page.page_token.filter(|token| !token.is_empty());
    Ok((page.result.objects.into_iter().map(listed).collect(), next))
}

/// See [`Store::get`](crate::Store::get).
pub(crate) async fn get(
    client: &impl ObjectStore,
    name: &str,
    range: Range<u64>,
    tag: Option<&str>,
) -> Result<(Bytes, Listed), Failure> {
    let options = GetOptions::new().with_range(Some(range)).with_if_match(tag);
    let reply = client.get_opts(&path(name)?, options).await?;
    let object = listed(reply.meta.clone());
    Ok((reply.bytes().await?, object))
}

/// See [`Store::head`](crate::Store::head). `describe` adds what the store's own headers say of an object.
pub(crate) async fn head(
    client: &impl ObjectStore,
    name: &str,
    describe: impl FnOnce(Listed, &HeaderMap) -> Existing,
) -> Result<Head, Failure> {
    let reply = match client.get_opts(&path(name)?, GetOptions::new().with_head(true)).await {
        Ok(reply) => reply,
        Err(object_store::Error::NotFound { .. }) => return Ok(Head::Missing),
        Err(object_store::Error::PermissionDenied { .. }) => return Ok(Head::Hidden),
        Err(error) => return Err(error.into()),
    };
    // An object that seems to have no origin may be replaced, so its headers must not go missing unnoticed.
    let Some(ObjectHeaders(headers)) = reply.extensions.get() else {
        let cause = format!("the headers of {name} were lost; this is a bug in Culvert");
        return Err(StoreError::Refused(cause).into());
    };
    Ok(Head::Found(describe(listed(reply.meta.clone()), headers)))
}

pub(crate) fn header_text(headers: &HeaderMap, name: &str) -> Option<String> {
    headers.get(name).map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned())
}

fn listed(ObjectMeta { location, size, e_tag, last_modified, .. }: ObjectMeta) -> Listed {
    let modified = Timestamp::from_millisecond(last_modified.timestamp_millis()).unwrap_or_default();
    Listed { name: location.as_ref().into(), bytes: size, tag: e_tag.map(Into::into), modified }
}
