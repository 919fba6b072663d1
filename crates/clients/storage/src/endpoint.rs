//! The URL that says where a store is.

use url::Url;

/// An `https://`, `http://` or `file://` URL. A bare host stands for the first.
///
/// The text is kept out of the messages, since a mistyped URL may hold a password.
pub fn parse_endpoint(text: &str) -> Result<Url, String> {
    let url = if text.contains("://") { Url::parse(text) } else { Url::parse(&format!("https://{text}")) };
    match url {
        Ok(url) if !matches!(url.scheme(), "http" | "https" | "file") => {
            Err("use https://, http:// or file://".into())
        }
        Ok(url) if !url.username().is_empty() || url.password().is_some() => {
            Err("remove the user and password".into())
        }
        Ok(url) if url.scheme() != "file" && url.as_str().parse::<http::Uri>().is_err() => {
            Err("this is not a URL: it has a character that HTTP does not allow".into())
        }
        Ok(url) => Ok(url),
        Err(cause) => Err(format!("this is not a URL: {cause}")),
    }
}
