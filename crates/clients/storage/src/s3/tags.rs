//! The request that sets an object's tags, for which `object_store` has no call.

use http::{HeaderMap, Method};
use object_store::aws::AwsAuthorizer;
use object_store::client::HttpRequest;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::location::Bucket;
use crate::remote::{Failure, new_request};

/// What a signature's canonical path has escaped.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'/');

/// A signed `PutObjectTagging`.
pub(super) async fn request(
    bucket: &Bucket,
    name: &str,
    tags: &[(String, String)],
) -> Result<HttpRequest, Failure> {
    let url = format!("{}/{}?tagging", bucket.url, utf8_percent_encode(name, ESCAPED));
    let document = document(tags);
    let mut request = new_request(Method::PUT, &url, HeaderMap::new(), document.clone().into())?;
    // The signer hashes only a body that is in one piece.
    *request.body_mut() = document.into();
    if !bucket.is_anonymous() {
        let credential = bucket.credentials.get_credential().await?;
        AwsAuthorizer::new(&credential, "s3", &bucket.settings.region).try_authorize(&mut request, None)?;
    }
    Ok(request)
}

fn document(tags: &[(String, String)]) -> String {
    let escape = |text: &str| text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let mut document = r#"<Tagging xmlns="http://s3.amazonaws.com/doc/2006-03-01/"><TagSet>"#.to_owned();
    for (key, value) in tags {
        document += &format!("<Tag><Key>{}</Key><Value>{}</Value></Tag>", escape(key), escape(value));
    }
    document + "</TagSet></Tagging>"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tag_stays_text() {
        let document = document(&[("a&b".to_owned(), "</Value>".to_owned())]);
        assert!(document.contains("<Tag><Key>a&amp;b</Key><Value>&lt;/Value&gt;</Value></Tag>"));
    }
}
