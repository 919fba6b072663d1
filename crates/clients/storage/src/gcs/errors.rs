//! What the errors of GCS mean.

use super::credentials::GcsCredentials;
use super::location::{GcsSettingNames, GcsSettings};
use crate::remote::{Access, Rejection};
use crate::store::StoreError;

/// What it means that a request about `name` was rejected.
pub(super) fn classify(
    rejection: &Rejection,
    settings: &GcsSettings,
    name: &str,
    access: Access,
) -> StoreError {
    let names = settings.setting_names;
    let answer = rejection.answer();
    let is_anonymous = matches!(settings.credentials, GcsCredentials::Anonymous);
    let refusal = |fix: &str| format!("bucket {} refused {name}: {answer}; {fix}", settings.bucket);
    let fix = match (rejection.code(), rejection.status_number()) {
        ("NoSuchUpload" | "InvalidPart", _) => {
            return StoreError::UploadLost(format!("the upload of {name}: {answer}"));
        }
        ("NoSuchKey" | "InvalidRange", _) => return StoreError::Changed,
        ("BadDigest" | "ExpiredToken" | "IncompleteBody" | "RequestTimeout" | "TokenRefreshRequired", _) => {
            return StoreError::Transient(answer);
        }
        ("NoSuchBucket" | "InvalidBucketName", _) => {
            format!("create the bucket, or correct `{}`", names.bucket)
        }
        ("AccessDenied", _) if is_anonymous => credentials_fix(settings),
        (_, Some(401)) => return StoreError::Login(refusal(&credentials_fix(settings))),
        ("AccessDenied", _) => match access {
            Access::Read => "allow these credentials storage.objects.get and storage.objects.list".to_owned(),
            Access::Write => "allow these credentials storage.objects.create, storage.objects.delete and \
                              storage.multipartUploads.*, as the role Storage Object User does"
                .to_owned(),
        },
        _ => match rejection.by_status() {
            Some(error) => return error,
            None => {
                format!("check `{}`, which must serve the XML API, and the bucket's policy", names.endpoint)
            }
        },
    };
    StoreError::Refused(refusal(&fix))
}

/// The advice when the credentials are missing or not accepted.
pub(super) fn credentials_fix(settings: &GcsSettings) -> String {
    let GcsSettingNames { credentials_path: path, credentials_json: json, .. } = settings.setting_names;
    match settings.credentials {
        GcsCredentials::Anonymous => format!("requests are anonymous, so set `{path}` or `{json}`"),
        GcsCredentials::File(_) => format!("check `{path}`"),
        GcsCredentials::Json(_) => format!("check `{json}`"),
        GcsCredentials::Default => format!("check the default credentials, or set `{path}` or `{json}`"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answer(status: &str, code: &str) -> StoreError {
        let settings = GcsSettings {
            bucket: "b".to_owned(),
            endpoint: None,
            credentials: GcsCredentials::File("key.json".into()),
            content_encoding: None,
            proxy: None,
            user_agent: None,
            setting_names: &GcsSettingNames {
                bucket: "my.bucket",
                endpoint: "my.url",
                credentials_path: "my.path",
                credentials_json: "my.json",
            },
        };
        let body =
            format!("<Error><Code>{code}</Code><Message>why</Message><Details>hunter2</Details></Error>");
        classify(&Rejection::new(status.parse().unwrap(), body), &settings, "n", Access::Write)
    }

    #[test]
    fn only_what_cannot_pass_is_a_refusal() {
        assert_eq!(answer("429", "SlowDown"), StoreError::Transient("SlowDown (why)".into()));
        assert!(matches!(answer("502", ""), StoreError::Unanswered(_)));
        assert_eq!(answer("412", "PreconditionFailed"), StoreError::Changed);
        assert!(matches!(answer("404", "NoSuchUpload"), StoreError::UploadLost(_)));
        let StoreError::Login(text) = answer("401", "AuthenticationRequired") else { panic!() };
        assert!(text.contains("`my.path`") && !text.contains("hunter2"));
    }
}
