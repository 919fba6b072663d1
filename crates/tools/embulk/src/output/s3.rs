//! The `s3` output.

use std::fs::File;
use std::io::Seek;
use std::path::PathBuf;

use culvert_config::key_type::{Ignored, Scalar, Secret, Text};
use culvert_config::{ExposeSecret, Key, SecretString, Section, choices, keys};
use culvert_storage::folder::Folder;
use culvert_storage::s3::{
    ChecksumMode, ConditionalWrites, CredentialSource, Credentials, MIN_PART_BYTES, S3Location,
    S3SettingNames, S3Settings, parse_bucket, parse_region,
};
use culvert_storage::{Destination, FileBucket, Location, RetryPolicy, parse_endpoint};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tokio::runtime::Handle;

const DEFAULT_REGION: &str = "us-east-1";
/// Each canned ACL as the config spells it, and as S3's header does.
const ACLS: [(&str, &str); 8] = [
    ("Private", "private"),
    ("PublicRead", "public-read"),
    ("PublicReadWrite", "public-read-write"),
    ("AuthenticatedRead", "authenticated-read"),
    ("LogDeliveryWrite", "log-delivery-write"),
    ("BucketOwnerRead", "bucket-owner-read"),
    ("BucketOwnerFullControl", "bucket-owner-full-control"),
    ("AwsExecRead", "aws-exec-read"),
];

choices! {
    pub(crate) enum AuthMethod {
        Basic = "basic",
        Session = "session",
        Env = "env",
        Instance = "instance",
        Profile = "profile",
        Anonymous = "anonymous",
        Default = "default",
    }
}

keys! {
    pub KEYS;
    /// The bucket, which must exist.
    BUCKET: Text = Key::new("bucket").required();
    /// The host or URL of a store.
    ENDPOINT: Text = Key::new("endpoint");
    /// The bucket's region. Unset, that of an AWS `endpoint`, or else us-east-1.
    REGION: Text = Key::new("region");
    /// Where the credentials come from. Unset, from the keys below if they are set, and else from AWS's default chain.
    AUTH: Option<AuthMethod> = Key::new("auth_method");
    /// The id of the key pair, for the methods `basic` and `session`.
    ACCESS_KEY: Secret = Key::new("access_key_id");
    /// The secret of the key pair, for the methods `basic` and `session`.
    SECRET_KEY: Secret = Key::new("secret_access_key");
    /// The token of a temporary key pair, for the method `session`.
    SESSION_TOKEN: Secret = Key::new("session_token");
    /// The profile, for the method `profile`.
    PROFILE: Text = Key::new("profile_name").default("default");
    /// The file of credentials that holds the profile, for the method `profile`.
    PROFILE_FILE: Text = Key::new("profile_file");
    /// A canned ACL, such as `BucketOwnerFullControl`.
    ACL: Text = Key::new("canned_acl");
    /// The folder in which files wait for their upload. Unset, the system's temporary folder.
    SPOOL: Text = Key::new("tmp_path");
    /// An HTTP proxy.
    PROXY_HOST: Text = Key::new("http_proxy.host").alias("proxy_host");
    /// The proxy's port.
    PROXY_PORT: u16 = Key::new("http_proxy.port").range(1, 65_535).alias("proxy_port").default("80");
    /// The proxy's user.
    PROXY_USER: Text = Key::new("http_proxy.user");
    /// The user's password.
    PROXY_PASSWORD: Secret = Key::new("http_proxy.password");
    /// `false` reaches an `endpoint` that has no scheme over plain HTTP.
    PROXY_HTTPS: bool = Key::new("http_proxy.https").default("true");
    /// The files have no names.
    SPOOL_PREFIX: Ignored = Key::new("tmp_path_prefix");
}

const SETTING_NAMES: S3SettingNames = S3SettingNames {
    bucket: BUCKET.info().name,
    region: REGION.info().name,
    endpoint: ENDPOINT.info().name,
    access_key_id: ACCESS_KEY.info().name,
    secret_access_key: SECRET_KEY.info().name,
    role: AUTH.info().name,
    encryption: None,
};

pub struct S3 {
    pub bucket: FileBucket,
    pub bucket_name: String,
    pub spool: PathBuf,
}

impl S3 {
    pub fn read(section: &Section<'_>) -> Option<Self> {
        section.declare(KEYS);
        let method = read_auth_method(section);
        let acl = section.parse(&ACL, parse_acl);
        let proxy = read_proxy(section);
        let endpoint = endpoint_text(section);
        let bucket = section.parse(&BUCKET, parse_bucket);
        let endpoint = endpoint.and_then(|text| reported(section, &ENDPOINT, parse_endpoint(&text)));
        let location: Box<dyn Location> = match endpoint {
            Some(url) if url.scheme() == "file" => {
                let folder = Folder::new(&url, bucket?, ENDPOINT.name);
                Box::new(reported(section, &ENDPOINT, folder)?)
            }
            endpoint => {
                let region = read_region(section).to_owned();
                let credentials = read_credentials(section, method);
                Box::new(S3Location::new(S3Settings {
                    bucket: bucket?.to_owned(),
                    region,
                    endpoint,
                    credentials,
                    encryption: None,
                    // Trying a CRC may lose an upload, and a file is sent only once.
                    checksum: ChecksumMode::Sha256,
                    conditional_writes: ConditionalWrites::Auto,
                    acl,
                    proxy,
                    setting_names: &SETTING_NAMES,
                }))
            }
        };
        let destination =
            Destination { location, part_bytes: MIN_PART_BYTES, retry_policy: RetryPolicy::default() };
        Some(Self {
            bucket: FileBucket::new(destination),
            bucket_name: bucket?.to_owned(),
            spool: section.get(&SPOOL).map_or_else(std::env::temp_dir, PathBuf::from),
        })
    }

    /// Stores all of `file`, and says whether it has: see [`FileBucket::upload`].
    pub fn upload(
        &self,
        name: &str,
        mut file: &File,
        may_replace: bool,
        runtime: &Handle,
    ) -> anyhow::Result<bool> {
        file.rewind()?;
        Ok(self.bucket.upload(name, (file, file.metadata()?.len()), may_replace, runtime)?)
    }
}

/// The value of `outcome`. Its error is reported under `key`.
fn reported<T>(
    section: &Section<'_>,
    key: &Key<Text>,
    outcome: Result<T, impl std::fmt::Display>,
) -> Option<T> {
    outcome.map_err(|problem| section.error(key, problem)).ok()
}

/// Also reports the secrets that the method lacks, and those that it does not take.
fn read_auth_method(section: &Section<'_>) -> AuthMethod {
    let has_key_pair = section.is_set(&ACCESS_KEY) || section.is_set(&SECRET_KEY);
    let implied = if has_key_pair { AuthMethod::Basic } else { AuthMethod::Default };
    // A value that is empty or bad is reported, and then counts as unset.
    let method = section.parse(&AUTH, |text| AuthMethod::parse(text, AUTH.kind)).unwrap_or(implied);
    let takes_pair = matches!(method, AuthMethod::Basic | AuthMethod::Session);
    let takes_token = method == AuthMethod::Session;
    for (key, is_needed) in
        [(&ACCESS_KEY, takes_pair), (&SECRET_KEY, takes_pair), (&SESSION_TOKEN, takes_token)]
    {
        match (is_needed, section.is_given(key)) {
            (true, false) => section.error(key, "this `auth_method` needs it"),
            (false, true) => section.error(key, "this `auth_method` does not take it"),
            (true, true) | (false, false) => {}
        }
    }
    method
}

fn read_credentials(section: &Section<'_>, method: AuthMethod) -> Credentials {
    for key in [&ACCESS_KEY, &SECRET_KEY] {
        if section.get(key).is_some_and(|secret| secret.expose_secret().contains(char::is_control)) {
            section.error(key, "it holds a line break or another control character");
        }
    }
    let source = match method {
        // A secret that is missing has been reported.
        AuthMethod::Basic | AuthMethod::Session => {
            return Credentials::KeyPair {
                access_key_id: section.get(&ACCESS_KEY).unwrap_or_default(),
                secret_access_key: section.get(&SECRET_KEY).unwrap_or_default(),
                session_token: section.get(&SESSION_TOKEN),
            };
        }
        AuthMethod::Anonymous => return Credentials::Anonymous,
        AuthMethod::Env => CredentialSource::Environment,
        AuthMethod::Instance => CredentialSource::Instance,
        AuthMethod::Profile => CredentialSource::Profile {
            name: section.get(&PROFILE).map(str::to_owned),
            file: section.get(&PROFILE_FILE).map(PathBuf::from),
        },
        AuthMethod::Default => CredentialSource::DefaultChain,
    };
    Credentials::Provided(source)
}

fn parse_acl(text: &str) -> Result<&'static str, String> {
    match ACLS.iter().find(|(name, _)| *name == text) {
        Some((_, header)) => Ok(header),
        None => Err(format!("use one of {}", ACLS.map(|(name, _)| name).join(", "))),
    }
}

/// The endpoint, with the scheme that `http_proxy.https` gives it.
fn endpoint_text(section: &Section<'_>) -> Option<String> {
    let is_https = section.get(&PROXY_HTTPS);
    let endpoint = section.given(&ENDPOINT)?;
    Some(if is_https || endpoint.contains("://") {
        endpoint.to_owned()
    } else {
        format!("http://{endpoint}")
    })
}

fn read_region<'a>(section: &Section<'a>) -> &'a str {
    let text = if section.is_set(&REGION) {
        section.given(&REGION)
    } else {
        section.given(&ENDPOINT).and_then(region_of_endpoint)
    };
    text.and_then(|text| reported(section, &REGION, parse_region(text))).unwrap_or(DEFAULT_REGION)
}

/// The region in a host such as `s3.eu-west-1.amazonaws.com` or `s3-eu-west-1.amazonaws.com`.
fn region_of_endpoint(endpoint: &str) -> Option<&str> {
    let (host, _) = endpoint.split_once(".amazonaws.com")?;
    let region = host.rsplit('.').next()?.trim_start_matches("s3-");
    region.contains('-').then_some(region)
}

/// The proxy's URL, with any user and password.
fn read_proxy(section: &Section<'_>) -> Option<SecretString> {
    let host = section.get(&PROXY_HOST)?;
    let port = section.get(&PROXY_PORT);
    let Some(user) = section.get(&PROXY_USER) else { return Some(format!("http://{host}:{port}").into()) };
    let password = section.get(&PROXY_PASSWORD).unwrap_or_default();
    let user = utf8_percent_encode(user, NON_ALPHANUMERIC);
    let password = utf8_percent_encode(password.expose_secret(), NON_ALPHANUMERIC);
    Some(format!("http://{user}:{password}@{host}:{port}").into())
}
