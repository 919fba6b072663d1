//! Runs the cases that every store must pass: `store_suite <store> <endpoint> <bucket>`. A failed case panics.
//!
//! It is a program, and not a test, because `tests/bucket/test_store_suite.py` has to start the store's server.

mod cases;

use std::env;

use culvert_storage::azure::{AzureLocation, AzureLogin, AzureSettingNames, AzureSettings};
use culvert_storage::folder::Folder;
use culvert_storage::gcs::{GcsCredentials, GcsLocation, GcsSettingNames, GcsSettings};
use culvert_storage::s3::{
    ChecksumMode, ConditionalWrites, CredentialSource, Credentials, MIN_PART_BYTES, S3Location,
    S3SettingNames, S3Settings,
};
use culvert_storage::{Destination, Location, RetryPolicy};
use url::Url;

use self::cases::Abilities;

fn main() {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [store, endpoint, bucket] = &arguments[..] else {
        panic!("usage: store_suite <store> <endpoint> <bucket>");
    };
    let endpoint = Url::parse(endpoint).unwrap();
    let mut abilities = Abilities { checks_completions: true, aborts_uploads: true };
    let location: Box<dyn Location> = match store.as_str() {
        "folder" => Box::new(Folder::new(&endpoint, bucket, "endpoint").unwrap()),
        "s3" => Box::new(s3(endpoint, bucket)),
        "gcs" => {
            abilities.checks_completions = false;
            Box::new(gcs(endpoint, bucket))
        }
        "azure" => {
            abilities.aborts_uploads = false;
            Box::new(azure(endpoint, bucket))
        }
        other => panic!("there is no store `{other}`"),
    };
    let destination =
        Destination { location, part_bytes: MIN_PART_BYTES, retry_policy: RetryPolicy::default() };
    cases::run(&destination, abilities);
}

fn gcs(endpoint: Url, bucket: &str) -> GcsLocation {
    GcsLocation::new(GcsSettings {
        bucket: bucket.to_owned(),
        endpoint: Some(endpoint),
        credentials: GcsCredentials::Anonymous,
        content_encoding: None,
        proxy: None,
        user_agent: None,
        setting_names: &GcsSettingNames {
            bucket: "bucket",
            endpoint: "endpoint",
            credentials_path: "path",
            credentials_json: "json",
        },
    })
}

/// The variable `AZURE_LOGIN` has the rest of the connection string.
fn azure(endpoint: Url, container: &str) -> AzureLocation {
    let connection_string = format!("BlobEndpoint={endpoint};{}", env::var("AZURE_LOGIN").unwrap());
    AzureLocation::new(AzureSettings {
        container: container.to_owned(),
        login: AzureLogin::ConnectionString(connection_string.into()),
        proxy: None,
        user_agent: None,
        setting_names: &AzureSettingNames {
            container: "bucket",
            endpoint: "endpoint",
            credentials: "AZURE_LOGIN",
        },
    })
}

fn s3(endpoint: Url, bucket: &str) -> S3Location {
    S3Location::new(S3Settings {
        bucket: bucket.to_owned(),
        region: "us-east-1".to_owned(),
        endpoint: Some(endpoint),
        credentials: Credentials::Provided(CredentialSource::Environment),
        encryption: None,
        checksum: ChecksumMode::Sha256,
        conditional_writes: ConditionalWrites::Supported,
        acl: None,
        proxy: None,
        setting_names: &S3SettingNames {
            bucket: "bucket",
            region: "region",
            endpoint: "endpoint",
            access_key_id: "AWS_ACCESS_KEY_ID",
            secret_access_key: "AWS_SECRET_ACCESS_KEY",
            role: "role",
            encryption: None,
        },
    })
}
