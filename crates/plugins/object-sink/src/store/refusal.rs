//! What S3's errors mean. `object_store` offers their status and body as text alone.

use std::error::Error;
use std::iter::successors;

use super::Fault;
use crate::naming::{MAX_SEGMENT_BYTES, has_long_segment};

/// The advice for a request that is denied.
pub(super) const TO_WRITE: &str = "allow these credentials s3:PutObject and s3:AbortMultipartUpload";
pub(super) const TO_READ: &str = "allow these credentials s3:ListBucket and s3:GetObject";

pub(super) fn explain(error: &object_store::Error, bucket: &str, name: &str, permit: &str) -> Fault {
    if let object_store::Error::InvalidPath { source } = error {
        return Fault::Refused(format!(
            "bucket {bucket} has a name that cannot be handled: {source}; rename it"
        ));
    }
    let causes = successors(Some(error as &dyn Error), |&error| error.source());
    if let Some(fault) = causes.clone().find_map(|cause| cause.downcast_ref::<Fault>()) {
        return fault.clone();
    }
    classify(&causes.last().unwrap_or(error).to_string(), bucket, name, permit)
}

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

/// The rest of a body is never repeated, since it may echo the session token.
fn classify(text: &str, bucket: &str, name: &str, permit: &str) -> Fault {
    let between = |start, end| Some(text.split_once(start)?.1.split_once(end)?.0);
    let (status, code) = (between("non-2xx status code: ", ":"), between("<Code>", "</Code>"));
    let answer = match code {
        Some(code) => format!("{code} ({})", between("<Message>", "</Message>").unwrap_or_default()),
        None => status.unwrap_or(text).to_owned(),
    };
    let status = status.and_then(|status| status.get(..3)?.parse::<u16>().ok());
    let fix = match (code.unwrap_or_default(), status) {
        ("NoSuchUpload" | "InvalidPart", _) => {
            return Fault::UploadLost(format!("the upload of {name}: {answer}"));
        }
        ("NoSuchBucket" | "InvalidBucketName", _) => "create the bucket, or correct `aws.s3.bucket.name`",
        ("InvalidAccessKeyId" | "SignatureDoesNotMatch" | "InvalidToken" | "InvalidTokenId", _) => {
            "check `aws.access.key.id` and `aws.secret.access.key`, or wherever else the credentials come from"
        }
        ("AccessDenied", _) => permit,
        ("NoSuchKey" | "PreconditionFailed" | "InvalidRange", _) | (_, Some(304 | 412)) => {
            return Fault::Changed;
        }
        ("InvalidObjectState", _) => "bring the object back from its archive storage class",
        ("AuthorizationHeaderMalformed" | "IllegalLocationConstraintException", _) | (_, Some(300..400)) => {
            REGION_FIX
        }
        _ if text.starts_with("Received redirect") => REGION_FIX,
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
        )
        | (_, Some(408 | 409 | 429 | 503)) => return Fault::Transient(answer),
        (_, None | Some(499 | 500 | 502..)) => return Fault::Unanswered(answer),
        (_, Some(400)) if has_long_segment(name) => {
            return Fault::Refused(format!(
                "bucket {bucket} refused {name}: {answer}; some stores take no more than {MAX_SEGMENT_BYTES} bytes \
                 between two slashes, so shorten the key or the field with a transform, or filter its record out"
            ));
        }
        (_, Some(400 | 501)) => {
            return Fault::Unsupported(format!("bucket {bucket} refused {name}: {answer}; {GENERAL_FIX}"));
        }
        _ => GENERAL_FIX,
    };
    Fault::Refused(format!("bucket {bucket} refused {name}: {answer}; {fix}"))
}

const GENERAL_FIX: &str = "check `aws.s3.endpoint`, `aws.s3.sse.algorithm` and the bucket's policy";
const REGION_FIX: &str = "set `aws.s3.region` to the bucket's region";

#[cfg(test)]
mod tests {
    use super::*;

    fn answer(status: &str, code: &str) -> Fault {
        let body = format!("<Error><Code>{code}</Code><Message>why</Message><Token>secret</Token></Error>");
        classify(&format!("Server returned non-2xx status code: {status}: {body}"), "b", "n", TO_WRITE)
    }

    #[test]
    fn only_what_cannot_pass_is_a_refusal() {
        assert_eq!(answer("503 Service Unavailable", "SlowDown"), Fault::Transient("SlowDown (why)".into()));
        assert!(matches!(answer("400 Bad Request", "RequestTimeout"), Fault::Transient(_)));
        assert!(matches!(answer("504 Gateway Timeout", ""), Fault::Unanswered(_)));
        assert_eq!(answer("412 Precondition Failed", ""), Fault::Changed);
        assert!(matches!(answer("404 Not Found", "NoSuchUpload"), Fault::UploadLost(_)));
        assert!(matches!(answer("501 Not Implemented", "NotImplemented"), Fault::Unsupported(_)));
        let Fault::Refused(text) = answer("403 Forbidden", "SignatureDoesNotMatch") else { panic!() };
        assert!(text.contains("aws.access.key.id") && !text.contains("<Token>"));
    }
}
