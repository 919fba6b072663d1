//! What Azure's errors mean.

use super::location::AzureSettingNames;
use crate::remote::{Access, Rejection};
use crate::store::StoreError;

/// What it means that a request about `name` was rejected.
pub(super) fn classify(
    rejection: &Rejection,
    container: &str,
    name: &str,
    access: Access,
    setting_names: &AzureSettingNames,
) -> StoreError {
    let AzureSettingNames { endpoint, credentials, .. } = setting_names;
    let answer = rejection.answer();
    let refusal = |fix: &str| format!("container {container} refused {name}: {answer}; {fix}");
    let fix = match rejection.code() {
        // Whoever writes a blob discards the blocks of every other upload to its name.
        "InvalidBlockList" | "InvalidBlobOrBlock" => {
            return StoreError::UploadLost(format!("the upload of {name}: {answer}"));
        }
        "BlobAlreadyExists" | "BlobNotFound" | "ConditionNotMet" | "InvalidRange" => {
            return StoreError::Changed;
        }
        "Md5Mismatch" => return StoreError::Transient(answer),
        // The worker was frozen after it had signed the request, or its clock is wrong.
        "AuthenticationFailed" if rejection.mentions("date header too old") => {
            return StoreError::Transient(format!("{answer}; check this machine's clock"));
        }
        "AuthenticationFailed" | "InvalidAuthenticationInfo" | "NoAuthenticationInformation" => {
            let fix = format!("check `{credentials}`, and that any shared access signature has not expired");
            return StoreError::Login(refusal(&fix));
        }
        "AuthorizationFailure" => {
            return StoreError::Login(refusal(&format!(
                "check `{credentials}` and the account's network rules"
            )));
        }
        "AuthorizationPermissionMismatch" | "UnauthorizedBlobOverwrite" => match access {
            Access::Read => "give the shared access signature the permissions Read and List".to_owned(),
            Access::Write => "give the shared access signature the permission Write".to_owned(),
        },
        "ContainerNotFound" | "ContainerBeingDeleted" => {
            format!("create the container, or correct `{}`", setting_names.container)
        }
        "BlobArchived" => "bring the blob back from the archive tier".to_owned(),
        // These have the statuses of a conflict and of a failed condition, and last.
        "BlobImmutableDueToPolicy"
        | "BlobImmutableDueToLegalHold"
        | "InvalidBlobType"
        | "LeaseIdMissing"
        | "PathConflict" => "what has that name cannot be replaced; move it, or change the names".to_owned(),
        _ => match rejection.by_status() {
            Some(error) => return error,
            None if endpoint == credentials => format!("check `{endpoint}`"),
            None => format!("check `{endpoint}` and `{credentials}`"),
        },
    };
    StoreError::Refused(refusal(&fix))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answer(status: &str, code: &str, detail: &str) -> StoreError {
        let names =
            AzureSettingNames { container: "my.container", endpoint: "my.url", credentials: "my.key" };
        let body = format!(
            "<Error><Code>{code}</Code><Message>why\nRequestId:1</Message>\
             <AuthenticationErrorDetail>{detail}</AuthenticationErrorDetail></Error>"
        );
        classify(&Rejection::new(status.parse().unwrap(), body), "c", "n", Access::Write, &names)
    }

    #[test]
    fn only_what_cannot_pass_is_a_refusal() {
        assert_eq!(answer("503", "ServerBusy", ""), StoreError::Transient("ServerBusy (why)".into()));
        assert!(matches!(answer("500", "OperationTimedOut", ""), StoreError::Unanswered(_)));
        assert_eq!(answer("409", "BlobAlreadyExists", ""), StoreError::Changed);
        assert!(matches!(answer("400", "InvalidBlockList", ""), StoreError::UploadLost(_)));
        assert!(matches!(answer("412", "LeaseIdMissing", ""), StoreError::Refused(_)));
        let late = answer("403", "AuthenticationFailed", "Request date header too old");
        assert!(matches!(late, StoreError::Transient(_)));
        let StoreError::Login(text) = answer("403", "AuthenticationFailed", "sig=hunter2") else { panic!() };
        assert!(text.contains("`my.key`") && !text.contains("hunter2"));
    }
}
