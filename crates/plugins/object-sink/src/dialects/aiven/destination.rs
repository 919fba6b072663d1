//! The `aws.s3.` keys.

use culvert_config::Section;
use culvert_storage::s3::{MIN_PART_BYTES, S3Location, S3Settings, parse_bucket, parse_region};
use culvert_storage::{Destination, RetryPolicy, parse_endpoint};
use url::Url;

use super::credentials;
use super::keys::{self, S3_SETTING_NAMES, get_if_set};
use crate::dialects::store_keys::{read_checksum, read_conditional_writes, read_folder};

pub(super) fn read(file: &Section<'_>) -> Option<Destination> {
    let part_bytes = read_part_bytes(file);
    let bucket = file.parse(&keys::BUCKET, parse_bucket);
    let retry_policy = RetryPolicy {
        first_millis: file.get(&keys::BACKOFF),
        max_millis: file.get(&keys::MAX_BACKOFF),
        quiet_retries: file.get(&keys::RETRIES),
    };
    let location = match file.parse(&keys::ENDPOINT, parse_endpoint) {
        Some(url) if url.scheme() == "file" => {
            if file.is_set(&keys::ENCRYPTION) {
                file.error(
                    &keys::ENCRYPTION,
                    "a folder cannot encrypt; remove this key, or use an S3 endpoint",
                );
            }
            read_folder(file, &keys::ENDPOINT, &url, bucket?)?
        }
        endpoint => Box::new(S3Location::new(read_s3(file, endpoint, bucket)?)),
    };
    Some(Destination { location, part_bytes, retry_policy })
}

fn read_part_bytes(file: &Section<'_>) -> usize {
    let part_bytes = file.get(&keys::PART_BYTES);
    if part_bytes < MIN_PART_BYTES {
        file.warn(
            &keys::PART_BYTES,
            format_args!("S3 refuses parts below {MIN_PART_BYTES} bytes, so that is used"),
        );
    }
    part_bytes.max(MIN_PART_BYTES)
}

fn read_s3(file: &Section<'_>, endpoint: Option<Url>, bucket: Option<&str>) -> Option<S3Settings> {
    let encryption = get_if_set(file, &keys::ENCRYPTION).map(|algorithm| algorithm.encryption(None));
    let checksum = read_checksum(file);
    let region = file.parse(&keys::REGION, parse_region)?;
    let credentials = credentials::read(file)?;
    Some(S3Settings {
        bucket: bucket?.to_owned(),
        region: region.to_owned(),
        endpoint,
        credentials,
        encryption,
        checksum,
        conditional_writes: read_conditional_writes(file),
        acl: None,
        proxy: None,
        setting_names: &S3_SETTING_NAMES,
    })
}
