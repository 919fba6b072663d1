//! A bucket's URL.

use url::{Position, Url};

use super::options::Addressing;

/// What the URLs of a bucket's objects start with, before a slash. No `endpoint` stands for AWS's in the region.
pub(super) fn bucket_url(
    bucket: &str,
    region: &str,
    endpoint: Option<&Url>,
    addressing: Addressing,
) -> String {
    let is_in_china = region.starts_with("cn-");
    let aws = if is_in_china { "amazonaws.com.cn" } else { "amazonaws.com" };
    let (scheme, rest) = match endpoint {
        Some(url) => (url.scheme(), url[Position::BeforeHost..].trim_end_matches('/').to_owned()),
        None => ("https", format!("s3.{region}.{aws}")),
    };
    // A certificate for `*.host` does not cover a name with further dots.
    let fits_in_host =
        endpoint.is_none_or(|url| url.domain().is_some()) && (scheme == "http" || !bucket.contains('.'));
    let is_in_host = match addressing {
        Addressing::Accelerated => return format!("https://{bucket}.s3-accelerate.{aws}"),
        Addressing::Auto => endpoint.is_none() && !is_in_china && fits_in_host,
        Addressing::Path => false,
        Addressing::VirtualHost => fits_in_host,
    };
    if is_in_host { format!("{scheme}://{bucket}.{rest}") } else { format!("{scheme}://{rest}/{bucket}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bucket_is_in_the_host_only_where_that_works() {
        use Addressing::{Accelerated, Auto, Path, VirtualHost};
        for (bucket, region, endpoint, addressing, expected) in [
            ("b", "eu-west-1", None, Auto, "https://b.s3.eu-west-1.amazonaws.com"),
            ("a.b", "eu-west-1", None, Auto, "https://s3.eu-west-1.amazonaws.com/a.b"),
            ("b", "cn-north-1", None, Auto, "https://s3.cn-north-1.amazonaws.com.cn/b"),
            ("b", "eu-west-1", None, Path, "https://s3.eu-west-1.amazonaws.com/b"),
            ("b", "eu-west-1", None, Accelerated, "https://b.s3-accelerate.amazonaws.com"),
            ("b", "r", Some("http://store:9000/s3/"), Auto, "http://store:9000/s3/b"),
            ("a.b", "r", Some("http://store:9000"), VirtualHost, "http://a.b.store:9000"),
            ("a.b", "r", Some("https://store"), VirtualHost, "https://store/a.b"),
            ("b", "r", Some("http://127.0.0.1:9000"), VirtualHost, "http://127.0.0.1:9000/b"),
        ] {
            let endpoint = endpoint.map(|text| Url::parse(text).unwrap());
            assert_eq!(bucket_url(bucket, region, endpoint.as_ref(), addressing), expected);
        }
    }
}
