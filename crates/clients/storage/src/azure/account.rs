//! A storage account's address and credentials. No message here repeats any of a login, whose parts may be misplaced.

use std::collections::HashMap;

use object_store::azure::{AzureAccessKey, AzureCredential, split_sas};
use secrecy::{ExposeSecret, SecretString};
use url::Url;

use crate::endpoint::parse_endpoint;

const PUBLIC_SUFFIX: &str = "core.windows.net";
/// What `UseDevelopmentStorage=true` stands for. Microsoft publishes this key for its emulators.
const DEVELOPMENT_STORAGE: &str = "AccountName=devstoreaccount1;BlobEndpoint=http://127.0.0.1:10000/devstoreaccount1;\
    AccountKey=Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6IFsuFq2UVErCz4I6tq/K1SZFPTOtr/KBHBeksoGMGw==";

/// A storage account, and who signs the requests to it.
pub enum AzureLogin {
    /// `Name=value;…`, with an account key or a shared access signature.
    ConnectionString(SecretString),
    /// One of the account's keys.
    AccountKey {
        /// The account's name.
        account: String,
        /// The key, in base64.
        key: SecretString,
        /// The URL of the account's blob service. `None` is the account's in the public cloud.
        endpoint: Option<Url>,
    },
}

/// What a login says.
pub(super) struct Account {
    /// It may be empty under a shared access signature, which does not need it.
    pub name: String,
    /// The URL that a container's name is added to.
    pub endpoint: Url,
    pub credential: AzureCredential,
}

impl AzureLogin {
    /// Says what is malformed, if anything is.
    pub fn check(&self) -> Result<(), String> {
        self.account().map(drop)
    }

    pub(super) fn account(&self) -> Result<Account, String> {
        match self {
            Self::ConnectionString(text) => parse_connection_string(text.expose_secret()),
            Self::AccountKey { account, key, endpoint } => {
                let name = parse_account_name(account)?;
                let endpoint = match endpoint {
                    Some(url) => url.to_string(),
                    None => format!("https://{name}.blob.{PUBLIC_SUFFIX}"),
                };
                let credential = parse_key(key.expose_secret())?;
                Ok(Account { name, endpoint: parse_blob_endpoint(&endpoint)?, credential })
            }
        }
    }
}

fn parse_connection_string(text: &str) -> Result<Account, String> {
    let mut fields = HashMap::new();
    for field in text.split(';').map(str::trim).filter(|field| !field.is_empty()) {
        let Some((name, value)) = field.split_once('=') else {
            return Err("a connection string has the form `AccountName=…;AccountKey=…`".to_owned());
        };
        fields.insert(name.trim().to_ascii_lowercase(), value.trim());
    }
    let field =
        |name: &str| fields.get(&name.to_ascii_lowercase()).copied().filter(|value| !value.is_empty());
    if field("UseDevelopmentStorage").is_some_and(|value| value.eq_ignore_ascii_case("true")) {
        return parse_connection_string(DEVELOPMENT_STORAGE);
    }
    let name = field("AccountName").map(parse_account_name).transpose()?;
    let credential = match (field("AccountKey"), field("SharedAccessSignature")) {
        (Some(_), None) if name.is_none() => return Err("`AccountKey` needs `AccountName`".to_owned()),
        (Some(key), None) => parse_key(key)?,
        (None, Some(signature)) => parse_signature(signature)?,
        _ => {
            return Err(
                "the connection string needs either `AccountKey` or `SharedAccessSignature`".to_owned()
            );
        }
    };
    let endpoint = match (field("BlobEndpoint"), &name) {
        (Some(endpoint), _) => endpoint.to_owned(),
        (None, Some(name)) => {
            let scheme = field("DefaultEndpointsProtocol").unwrap_or("https");
            format!("{scheme}://{name}.blob.{}", field("EndpointSuffix").unwrap_or(PUBLIC_SUFFIX))
        }
        (None, None) => return Err("the connection string needs `AccountName` or `BlobEndpoint`".to_owned()),
    };
    Ok(Account { name: name.unwrap_or_default(), endpoint: parse_blob_endpoint(&endpoint)?, credential })
}

fn parse_account_name(name: &str) -> Result<String, String> {
    if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return Err("an account's name has only letters and digits".to_owned());
    }
    Ok(name.to_ascii_lowercase())
}

fn parse_key(key: &str) -> Result<AzureCredential, String> {
    match AzureAccessKey::try_new(key) {
        Ok(key) => Ok(AzureCredential::AccessKey(key)),
        Err(_) => {
            Err("the account key is not base64; copy the whole key, with any `=` at its end".to_owned())
        }
    }
}

fn parse_signature(signature: &str) -> Result<AzureCredential, String> {
    match split_sas(signature) {
        Ok(pairs) if pairs.iter().any(|(name, _)| name == "sig") => Ok(AzureCredential::SASToken(pairs)),
        _ => Err("a `SharedAccessSignature` has the form `sv=…&sig=…`".to_owned()),
    }
}

fn parse_blob_endpoint(text: &str) -> Result<Url, String> {
    let mut url = parse_endpoint(text).map_err(|problem| format!("the endpoint is wrong: {problem}"))?;
    if url.scheme() == "file" || url.query().is_some() || url.fragment().is_some() {
        return Err("the endpoint must be an https:// or http:// URL without a query".to_owned());
    }
    let path = url.path().trim_end_matches('/').to_owned();
    url.set_path(&path);
    Ok(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_connection_string_gives_the_endpoint() {
        for (text, endpoint) in [
            ("AccountName=acme;AccountKey=a2V5eQ==", "https://acme.blob.core.windows.net/"),
            (
                "DefaultEndpointsProtocol=http; accountname=acme;AccountKey=a2V5;EndpointSuffix=core.chinacloudapi.cn;",
                "http://acme.blob.core.chinacloudapi.cn/",
            ),
            ("BlobEndpoint=https://host/acme/;SharedAccessSignature=?sv=1&sig=a%2Bb%3D", "https://host/acme"),
            ("UseDevelopmentStorage=true", "http://127.0.0.1:10000/devstoreaccount1"),
        ] {
            assert_eq!(parse_connection_string(text).unwrap().endpoint.as_str(), endpoint);
        }
    }

    #[test]
    fn a_malformed_connection_string_is_not_repeated() {
        for text in [
            "hunter2",
            "hunter2=",
            "AccountName=acme",
            "AccountKey=hunter22",
            "AccountName=acme;AccountKey=hunter2!",
            "AccountName=acme,AccountKey=hunter22",
            "AccountName=acme;SharedAccessSignature=hunter2",
            "AccountName=acme;AccountKey=hunter22;SharedAccessSignature=sig=hunter2",
            "SharedAccessSignature=sig=hunter2",
            "BlobEndpoint=https://host/?sig=hunter2;SharedAccessSignature=sig=hunter2",
            "BlobEndpoint=https://a{b/;SharedAccessSignature=sig=hunter2",
        ] {
            let Err(problem) = parse_connection_string(text) else { panic!("{text} was accepted") };
            assert!(!problem.contains("hunter"), "{problem}");
        }
    }
}
