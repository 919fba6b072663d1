//! Amazon MSK's IAM login, whose token is a presigned URL.

use std::error::Error as StdError;
use std::time::{Duration, SystemTime};

use aws_config::Region;
use aws_config::sts::AssumeRoleProvider;
use aws_credential_types::Credentials;
use aws_credential_types::provider::ProvideCredentials;
use aws_credential_types::provider::error::CredentialsError;
use aws_sigv4::http_request::{SignableBody, SignableRequest, SignatureLocation, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;
use culvert_config::Jaas;
use culvert_error::Error;
use url::Url;

use super::{Credential, Login};
use crate::BROKER;

const TOKEN_LIFETIME: Duration = Duration::from_secs(900);
/// The SDK does not limit the wait for STS.
const CREDENTIALS_TIMEOUT: Duration = Duration::from_secs(20);
const OPTIONS: [&str; 8] = [
    "awsProfileName",
    "awsRoleArn",
    "awsRoleSessionName",
    "awsRoleExternalId",
    "awsStsRegion",
    "awsDebugCreds",
    "awsMaxRetries",
    "awsMaxBackOffTimeMs",
];

pub(super) struct Msk {
    /// The region in a broker's host name. Without one, AWS's own settings decide.
    region: Option<Region>,
    options: Jaas,
}

impl Msk {
    pub fn read(jaas: &Jaas, brokers: &str) -> Result<Self, String> {
        if jaas.options.keys().any(|name| !OPTIONS.contains(&&**name)) {
            return Err(format!("an option is not supported; MSK's login takes {}", OPTIONS.join(", ")));
        }
        Ok(Self {
            region: region_of(brokers).map(|name| Region::new(name.to_owned())),
            options: jaas.clone(),
        })
    }

    async fn identity(&self) -> Result<(Credentials, Region), Error> {
        let option = |name| self.options.option(name);
        let mut loader = aws_config::from_env();
        if let Some(region) = &self.region {
            loader = loader.region(region.clone());
        }
        if let Some(profile) = option("awsProfileName") {
            loader = loader.profile_name(profile);
        }
        let config = loader.load().await;
        let no_region = || Error::config("the brokers' names do not tell MSK's region; set AWS_REGION");
        let region = config.region().cloned().ok_or_else(no_region)?;
        let credentials = match option("awsRoleArn") {
            Some(arn) => {
                let mut role = AssumeRoleProvider::builder(arn)
                    .configure(&config)
                    .region(
                        option("awsStsRegion").map_or(region.clone(), |name| Region::new(name.to_owned())),
                    )
                    .session_name(option("awsRoleSessionName").unwrap_or("culvert"));
                if let Some(id) = option("awsRoleExternalId") {
                    role = role.external_id(id);
                }
                role.build().await.provide_credentials().await
            }
            None => {
                config.credentials_provider().expect("the default chain is one").provide_credentials().await
            }
        };
        Ok((credentials.map_err(|error| explain(&error).with_source(error))?, region))
    }
}

impl Login for Msk {
    fn renew(&self) -> Result<Credential, Error> {
        let unsigned = |cause: &dyn StdError| Error::config(format!("cannot sign for MSK: {cause}"));
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .map_err(|error| unsigned(&error))?;
        let identity =
            runtime.block_on(async { tokio::time::timeout(CREDENTIALS_TIMEOUT, self.identity()).await });
        let (credentials, region) =
            identity.map_err(|_| explain(&CredentialsError::provider_timed_out(CREDENTIALS_TIMEOUT)))??;
        let now = SystemTime::now();
        let expiry = credentials.expiry().map_or(now + TOKEN_LIFETIME, |end| end.min(now + TOKEN_LIFETIME));
        let url = presign(credentials, region.as_ref(), now).map_err(|error| unsigned(&*error))?;
        let value = base64_simd::URL_SAFE_NO_PAD.encode_to_string(url.as_str()).into();
        Ok(Credential::Token { value, expiry, extensions: Vec::new() })
    }
}

fn presign(credentials: Credentials, region: &str, time: SystemTime) -> Result<Url, Box<dyn StdError>> {
    let mut url =
        Url::parse(&format!("https://kafka.{region}.amazonaws.com/?Action=kafka-cluster%3AConnect"))?;
    let mut settings = SigningSettings::default();
    settings.signature_location = SignatureLocation::QueryParams;
    settings.expires_in = Some(TOKEN_LIFETIME);
    let identity = credentials.into();
    let params = SigningParams::builder().identity(&identity).region(region).name("kafka-cluster");
    let params = params.time(time).settings(settings).build()?.into();
    let request = SignableRequest::new("GET", url.as_str(), std::iter::empty(), SignableBody::Bytes(&[]))?;
    let (signature, _) = sign(request, &params)?.into_parts();
    let agent = concat!("culvert/", env!("CARGO_PKG_VERSION"));
    url.query_pairs_mut().extend_pairs(signature.params()).append_pair("User-Agent", agent);
    Ok(url)
}

fn region_of(brokers: &str) -> Option<&str> {
    brokers.split_once(".amazonaws.com")?.0.rsplit('.').next()
}

fn explain(error: &CredentialsError) -> Error {
    let cause =
        std::iter::successors(Some(error as &dyn StdError), |&cause| cause.source()).last().unwrap_or(error);
    let text = format!("cannot get AWS credentials for MSK: {cause}");
    let is_absent = matches!(
        error,
        CredentialsError::CredentialsNotLoaded(_) | CredentialsError::InvalidConfiguration(_)
    );
    if is_absent || text.contains("AccessDenied") { Error::config(text) } else { Error::outage(BROKER, text) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_brokers_name_tells_the_region() {
        assert_eq!(
            region_of("b-1.shop.ab12.c2.kafka.eu-west-1.amazonaws.com:9098,b-2:9098"),
            Some("eu-west-1")
        );
        assert_eq!(region_of("boot-x.c1.kafka-serverless.us-east-2.amazonaws.com:9098"), Some("us-east-2"));
        assert_eq!(region_of("kafka.example.com:9098"), None);
    }
}
