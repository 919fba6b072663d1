//! The `s3` output's keys, on the S3 sink's store.

use std::fs::File;
use std::io::Seek;
use std::path::PathBuf;

use anyhow::anyhow;
use culvert_config::key_type::{Ignored, Secret, Text, Words};
use culvert_config::{Key, KeyInfo, Section, keys};
use culvert_object_sink::{Access, Bucket};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tokio::runtime::Handle;

use culvert_job::translation::Translation;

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

keys! {
    pub KEYS;
    /// The bucket, which must exist.
    BUCKET: Text = Key::new("bucket").required();
    /// The host or URL of a store.
    ENDPOINT: Text = Key::new("endpoint");
    /// The bucket's region. Unset, that of an AWS `endpoint`, or else us-east-1.
    REGION: Text = Key::new("region");
    /// Where the credentials come from. Unset, from the keys below if they are set, and else from AWS's default chain.
    AUTH: Words = Key::new("auth_method").words(&["basic", "session", "env", "instance", "profile", "anonymous", "default"]);
    /// For `basic` and `session`.
    ACCESS_KEY: Secret = Key::new("access_key_id");
    /// Likewise.
    SECRET_KEY: Secret = Key::new("secret_access_key");
    /// For `session`.
    SESSION_TOKEN: Secret = Key::new("session_token");
    /// For `profile`.
    PROFILE: Text = Key::new("profile_name").default("default");
    /// Likewise.
    PROFILE_FILE: Text = Key::new("profile_file");
    /// A canned ACL, such as `BucketOwnerFullControl`.
    ACL: Text = Key::new("canned_acl");
    /// The folder in which files wait for their upload. Unset, the system's temporary folder.
    SPOOL: Text = Key::new("tmp_path");
    /// An HTTP proxy.
    PROXY_HOST: Text = Key::new("http_proxy.host").alias("proxy_host");
    /// Its port.
    PROXY_PORT: u16 = Key::new("http_proxy.port").range(1, 65_535).alias("proxy_port").default("80");
    /// Its user.
    PROXY_USER: Text = Key::new("http_proxy.user");
    /// The user's password.
    PROXY_PASSWORD: Secret = Key::new("http_proxy.password");
    /// `false` reaches an `endpoint` that has no scheme over plain HTTP.
    PROXY_HTTPS: bool = Key::new("http_proxy.https").default("true");
    /// The files have no names.
    SPOOL_PREFIX: Ignored = Key::new("tmp_path_prefix");
}

const SINK_KEYS: Translation = Translation(&[
    (BUCKET.info(), "aws.s3.bucket.name"),
    (ENDPOINT.info(), "aws.s3.endpoint"),
    (REGION.info(), "aws.s3.region"),
    (ACCESS_KEY.info(), "aws.access.key.id"),
    (SECRET_KEY.info(), "aws.secret.access.key"),
]);

pub struct S3 {
    pub bucket: Bucket,
    pub bucket_name: String,
    pub spool: PathBuf,
}

impl S3 {
    pub fn read(section: &Section<'_>) -> Option<Self> {
        section.declare(KEYS);
        let method = section.get(&AUTH);
        let has_pair = section.is_set(&ACCESS_KEY) || section.is_set(&SECRET_KEY);
        let takes_pair = matches!(method, "basic" | "session") || method.is_empty() && has_pair;
        for (key, is_needed) in
            [(&ACCESS_KEY, takes_pair), (&SECRET_KEY, takes_pair), (&SESSION_TOKEN, method == "session")]
        {
            match (is_needed, section.is_given(key)) {
                (true, false) => section.error(key, "this `auth_method` needs it"),
                (false, true) => section.error(key, "this `auth_method` does not take it"),
                _ => {}
            }
        }
        let acl = |name| {
            let known = ACLS.iter().find(|(known, _)| *known == name).map(|(_, header)| *header);
            known.ok_or_else(|| format!("use one of {}", ACLS.map(|(name, _)| name).join(", ")))
        };
        let access = Access {
            session_token: section.get(&SESSION_TOKEN),
            profile: section.get(&PROFILE).filter(|_| method == "profile").map(str::to_owned),
            profile_file: section.get(&PROFILE_FILE).filter(|_| method == "profile").map(PathBuf::from),
            is_anonymous: method == "anonymous",
            acl: section.parse(&ACL, acl),
            proxy: proxy(section).map(Into::into),
        };
        let bucket = SINK_KEYS.read(section, implied(section, method), |sink| Bucket::read(sink, &access))?;
        Some(Self {
            bucket,
            bucket_name: section.get(&BUCKET)?.to_owned(),
            spool: section.get(&SPOOL).map_or_else(std::env::temp_dir, PathBuf::from),
        })
    }

    /// Stores all of `file`, and says whether it has: see [`Bucket::upload`].
    pub fn upload(
        &self,
        name: &str,
        mut file: &File,
        may_replace: bool,
        runtime: &Handle,
    ) -> anyhow::Result<bool> {
        file.rewind()?;
        let outcome = self.bucket.upload(name, (file, file.metadata()?.len()), may_replace, runtime);
        outcome.map_err(|failure| anyhow!(SINK_KEYS.reword(failure)))
    }
}

/// The sink's keys that follow from the output's, but have no twin there.
fn implied(section: &Section<'_>, method: &str) -> Vec<(String, String)> {
    let provider = match method {
        "env" => Some("EnvironmentVariableCredentialsProvider"),
        "instance" => Some("InstanceProfileCredentialsProvider"),
        _ => None,
    };
    let endpoint = section.get(&ENDPOINT).unwrap_or_default();
    let service = endpoint.split_once(".amazonaws.com").and_then(|(host, _)| host.rsplit('.').next());
    let region = service
        .map(|it| it.trim_start_matches("s3-"))
        .filter(|it| it.contains('-') && !section.is_set(&REGION));
    let plain = (!section.get(&PROXY_HTTPS) && !endpoint.is_empty() && !endpoint.contains("://"))
        .then(|| format!("http://{endpoint}"));
    let entries = [
        ("aws.credentials.provider", provider),
        ("aws.s3.region", region),
        ("aws.s3.endpoint", plain.as_deref()),
    ];
    entries.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?.to_owned()))).collect()
}

fn proxy(section: &Section<'_>) -> Option<String> {
    let escaped =
        |key: &KeyInfo| utf8_percent_encode(section.exposed(key).unwrap_or_default(), NON_ALPHANUMERIC);
    let login = section
        .is_set(&PROXY_USER)
        .then(|| format!("{}:{}@", escaped(&PROXY_USER), escaped(&PROXY_PASSWORD)));
    Some(format!(
        "http://{}{}:{}",
        login.unwrap_or_default(),
        section.get(&PROXY_HOST)?,
        section.get(&PROXY_PORT)
    ))
}
