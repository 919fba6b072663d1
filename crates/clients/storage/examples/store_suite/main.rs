//! Runs the cases that every store must pass: `store_suite <store> <endpoint> <bucket>`. A failed case panics.
//!
//! It is a program, and not a test, because `tests/bucket/test_store_suite.py` has to start the store's server.

mod cases;

use std::env;

use culvert_storage::folder::Folder;
use culvert_storage::s3::{
    ChecksumMode, ConditionalWrites, CredentialSource, Credentials, MIN_PART_BYTES, S3Location,
    S3SettingNames, S3Settings,
};
use culvert_storage::{Destination, Location, RetryPolicy};
use url::Url;

fn main() {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [store, endpoint, bucket] = &arguments[..] else {
        panic!("usage: store_suite <store> <endpoint> <bucket>");
    };
    let endpoint = Url::parse(endpoint).unwrap();
    let location: Box<dyn Location> = match store.as_str() {
        "folder" => Box::new(Folder::new(&endpoint, bucket, "endpoint").unwrap()),
        "s3" => Box::new(s3(endpoint, bucket)),
        other => panic!("there is no store `{other}`"),
    };
    cases::run(&Destination { location, part_bytes: MIN_PART_BYTES, retry_policy: RetryPolicy::default() });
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
