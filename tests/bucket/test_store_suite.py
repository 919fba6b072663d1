"""Every store against the one suite, `crates/clients/storage/examples/store_suite`."""

import subprocess

import pytest

from harness.blob_store import ACCOUNT, ACCOUNT_KEY, shared_access_signature
from harness.names import unique_name
from harness.store import ACCESS_KEY, SECRET_KEY
from harness.waiting import TIMEOUT_SECONDS
from harness.worker import isolated_environment
from support.culvert import example_program


def assert_passes(*arguments, environment=None):
    result = subprocess.run(
        [example_program("store_suite"), *arguments],
        env=isolated_environment() | (environment or {}),
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
    )
    assert result.returncode == 0, result.stderr


def test_a_folder_passes_the_suite(tmp_path):
    assert_passes("folder", tmp_path.as_uri(), "bucket")


def test_s3_passes_the_suite(store):
    store.create_bucket("store-suite")
    credentials = {"AWS_ACCESS_KEY_ID": ACCESS_KEY, "AWS_SECRET_ACCESS_KEY": SECRET_KEY}
    assert_passes("s3", store.endpoint, "store-suite", environment=credentials)


def test_gcs_passes_the_suite_without_a_token(gcs):
    gcs.create_bucket(bucket := unique_name())
    assert_passes("gcs", gcs.proxy.endpoint, bucket)
    assert not any("Authorization" in request.headers for request in gcs.proxy.requests)


@pytest.mark.parametrize(
    "login",
    [f"AccountName={ACCOUNT};AccountKey={ACCOUNT_KEY}", f"SharedAccessSignature={shared_access_signature('rwl')}"],
    ids=["key", "signature"],
)
def test_azure_passes_the_suite(login, azure):
    azure.create_bucket(container := unique_name())
    assert_passes("azure", f"{azure.endpoint}/{ACCOUNT}", container, environment={"AZURE_LOGIN": login})
