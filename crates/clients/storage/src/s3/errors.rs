//! What S3's errors mean.

use super::settings::S3SettingNames;
use crate::remote::Rejection;
use crate::store::{StoreError, has_long_segment};

/// MinIO keeps objects as files, and so limits the parts of their names as file systems do.
const MAX_SEGMENT_BYTES: usize = 255;

/// The advice for a write that is denied.
pub(super) const TO_WRITE: &str = "allow these credentials s3:PutObject and s3:AbortMultipartUpload";
/// The advice for a read that is denied.
pub(super) const TO_READ: &str = "allow these credentials s3:ListBucket and s3:GetObject";
/// The advice for tags that are denied.
pub(super) const TO_TAG: &str = "allow these credentials s3:PutObjectTagging";

/// `object_store` takes any completion that mentions `SlowDown` or `InternalError` for a failure,
/// even where those words are part of the object's name.
pub(super) fn is_false_alarm(error: &object_store::Error) -> bool {
    let text = error.to_string();
    text.contains("</CompleteMultipartUploadResult>") && text.contains("<ETag>") && !text.contains("<Error>")
}

/// Whether a body was refused for having no checksum header.
pub(super) fn asks_for_md5(error: &object_store::Error) -> bool {
    let text = error.to_string().to_ascii_lowercase();
    let answer = text.split_once("<code>").unwrap_or_default().1;
    let message = answer.split_once("</message>").map_or(answer, |(message, _)| message);
    ["content-md5", "contentmd5", "object lock"].iter().any(|words| message.contains(words))
}

/// What it means that a request about `name` was rejected. `permit` is the advice if it was denied.
pub(super) fn classify(
    rejection: &Rejection,
    bucket: &str,
    name: &str,
    permit: &str,
    setting_names: &S3SettingNames,
) -> StoreError {
    let answer = rejection.answer();
    let S3SettingNames { endpoint, access_key_id, secret_access_key, .. } = setting_names;
    let region_fix = format!("set `{}` to the bucket's region", setting_names.region);
    let general_fix = match setting_names.encryption {
        Some(encryption) => format!("check `{endpoint}`, `{encryption}` and the bucket's policy"),
        None => format!("check `{endpoint}` and the bucket's policy"),
    };
    let fix = match (rejection.code(), rejection.status_number()) {
        ("NoSuchUpload" | "InvalidPart", _) => {
            return StoreError::UploadLost(format!("the upload of {name}: {answer}"));
        }
        ("NoSuchBucket" | "InvalidBucketName", _) => {
            format!("create the bucket, or correct `{}`", setting_names.bucket)
        }
        ("InvalidAccessKeyId" | "SignatureDoesNotMatch" | "InvalidToken" | "InvalidTokenId", _) => {
            return StoreError::Login(format!(
                "bucket {bucket} refused {name}: {answer}; check `{access_key_id}` and `{secret_access_key}`, or \
                 wherever else the credentials come from"
            ));
        }
        ("AccessDenied", _) => permit.to_owned(),
        ("NoSuchKey" | "PreconditionFailed" | "InvalidRange", _) | (_, Some(304)) => {
            return StoreError::Changed;
        }
        ("InvalidTag", _) => "S3 takes ten tags, of letters, digits, spaces and `+-=._:/@`".to_owned(),
        ("InvalidObjectState", _) => "bring the object back from its archive storage class".to_owned(),
        ("AuthorizationHeaderMalformed" | "IllegalLocationConstraintException", _) | (_, Some(300..400)) => {
            region_fix
        }
        (_, None) if rejection.mentions("Received redirect") => region_fix,
        (
            "BadDigest"
            | "ExpiredToken"
            | "IncompleteBody"
            | "KMS.ThrottlingException"
            | "RequestTimeTooSkewed"
            | "RequestTimeout"
            | "ThrottlingException"
            | "TokenRefreshRequired"
            | "XAmzContentChecksumMismatch"
            | "XAmzContentSHA256Mismatch",
            _,
        ) => return StoreError::Transient(answer),
        (_, Some(400)) if has_long_segment(name, MAX_SEGMENT_BYTES) => {
            return StoreError::Refused(format!(
                "bucket {bucket} refused {name}: {answer}; some stores take no more than {MAX_SEGMENT_BYTES} bytes \
                 between two slashes, so shorten the key or the field with a transform, or filter its record out"
            ));
        }
        (_, Some(400 | 501)) => {
            return StoreError::Unsupported(format!(
                "bucket {bucket} refused {name}: {answer}; {general_fix}"
            ));
        }
        _ => match rejection.by_status() {
            Some(error) => return error,
            None => general_fix,
        },
    };
    StoreError::Refused(format!("bucket {bucket} refused {name}: {answer}; {fix}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    const NAMES: S3SettingNames = S3SettingNames {
        bucket: "my.bucket",
        region: "my.region",
        endpoint: "my.endpoint",
        access_key_id: "my.id",
        secret_access_key: "my.secret",
        role: "my.role",
        encryption: None,
    };

    fn answer(status: &str, code: &str) -> StoreError {
        let body = format!("<Error><Code>{code}</Code><Message>why</Message><Token>secret</Token></Error>");
        classify(&Rejection::new(status[..3].parse().unwrap(), body), "b", "n", TO_WRITE, &NAMES)
    }

    #[test]
    fn only_what_cannot_pass_is_a_refusal() {
        assert_eq!(
            answer("503 Service Unavailable", "SlowDown"),
            StoreError::Transient("SlowDown (why)".into())
        );
        assert!(matches!(answer("400 Bad Request", "RequestTimeout"), StoreError::Transient(_)));
        assert!(matches!(answer("504 Gateway Timeout", ""), StoreError::Unanswered(_)));
        assert_eq!(answer("412 Precondition Failed", ""), StoreError::Changed);
        assert!(matches!(answer("404 Not Found", "NoSuchUpload"), StoreError::UploadLost(_)));
        assert!(matches!(answer("501 Not Implemented", "NotImplemented"), StoreError::Unsupported(_)));
        let StoreError::Login(text) = answer("403 Forbidden", "SignatureDoesNotMatch") else { panic!() };
        assert!(text.contains("`my.id`") && !text.contains("<Token>"));
    }
}
