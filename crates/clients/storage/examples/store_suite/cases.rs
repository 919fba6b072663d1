//! What every store must do.

use std::io::Read;
use std::sync::Arc;

use culvert_plugin::Outages;
use tokio::runtime::{Handle, Runtime};

use culvert_storage::{
    Condition, ConditionSupport, Destination, Existing, Head, PartPosition, Store, StoreError,
};

/// What not every store can do.
#[derive(Clone, Copy)]
pub struct Abilities {
    /// Whether it checks the condition of a completion, as well as that of a put.
    pub checks_completions: bool,
    /// Whether an aborted upload is gone at once.
    pub aborts_uploads: bool,
}

/// Runs every case. The bucket must be empty, and the store must check the condition of a put.
///
/// A write whose condition is meant to fail is the last request of a client of its own, the `rival`. MinIO closes the
/// connection after such a reply without saying so, which may cut off the next request, and no case retries.
pub fn run(destination: &Destination, abilities: Abilities) {
    let runtime = Runtime::new().unwrap();
    let open = || destination.location.open(&Outages::default()).unwrap();
    let store = open();
    runtime.block_on(async {
        assert_eq!(store.probe().await, Ok(()));
        an_object_keeps_its_metadata(&*store).await;
        assert_eq!(names(&*store, "").await.len(), 2, "the probe has written something");
        a_put_can_demand_a_free_name(&*store, &*open()).await;
        a_put_can_demand_the_object_that_was_seen(&*store, &*open()).await;
        an_upload_appears_only_when_it_is_completed(&*store, destination.part_bytes).await;
        if abilities.checks_completions {
            an_upload_outlasts_a_failed_condition(&*store, &*open()).await;
        } else {
            assert_eq!(store.condition_support(), ConditionSupport::Doubtful);
        }
        an_aborted_upload_leaves_nothing(&*store, abilities).await;
        two_uploads_to_one_name_do_not_mix(&*store).await;
        a_name_is_kept_as_it_is(&*store).await;
        a_listing_has_the_names_with_its_prefix(&*store).await;
        a_range_ends_with_its_object(&*store).await;
    });
    a_download_gives_every_byte(destination, &*store, runtime.handle());
}

async fn an_object_keeps_its_metadata(store: &dyn Store) {
    assert!(is_missing(store, "metadata/with").await);
    store.put("metadata/with", "abc".into(), Some("version=1&topic=t"), Condition::None).await.unwrap();
    let object = existing(store, "metadata/with").await;
    assert_eq!(&*object.listed.name, "metadata/with");
    assert_eq!(object.listed.bytes, 3);
    assert_eq!(object.origin.as_deref(), Some("version=1&topic=t"));

    put(store, "metadata/without", "abc", Condition::None).await.unwrap();
    assert_eq!(existing(store, "metadata/without").await.origin, None);
}

async fn a_put_can_demand_a_free_name(store: &dyn Store, rival: &dyn Store) {
    assert_eq!(put(store, "absent", "first", Condition::Absent).await, Ok(()));
    assert_eq!(put(rival, "absent", "second", Condition::Absent).await, Err(StoreError::Changed));
    assert_eq!(content(store, "absent").await, b"first");

    assert_eq!(put(store, "absent", "third", Condition::None).await, Ok(()));
    assert_eq!(content(store, "absent").await, b"third");
}

async fn a_put_can_demand_the_object_that_was_seen(store: &dyn Store, rival: &dyn Store) {
    put(store, "tagged", "first", Condition::None).await.unwrap();
    let seen = Condition::Tagged(existing(store, "tagged").await.listed.tag.unwrap());
    assert_eq!(put(store, "tagged", "second", seen.clone()).await, Ok(()));
    assert_eq!(put(rival, "tagged", "third", seen).await, Err(StoreError::Changed));
    assert_eq!(content(store, "tagged").await, b"second");
}

async fn an_upload_appears_only_when_it_is_completed(store: &dyn Store, part_bytes: usize) {
    let mut expected = vec![b'a'; part_bytes];
    let upload = store.create("parts", Some("version=1")).await.unwrap();
    let position = PartPosition { index: 1, offset: part_bytes as u64 };
    let second = store.put_part("parts", &upload, position, "end".into()).await.unwrap();
    let first =
        store.put_part("parts", &upload, PartPosition::default(), expected.clone().into()).await.unwrap();
    assert!(is_missing(store, "parts").await);

    store.complete("parts", &upload, vec![first, second], Condition::Absent).await.unwrap();
    expected.extend_from_slice(b"end");
    assert!(content(store, "parts").await == expected);
    assert_eq!(existing(store, "parts").await.origin.as_deref(), Some("version=1"));
}

async fn an_upload_outlasts_a_failed_condition(store: &dyn Store, rival: &dyn Store) {
    put(store, "taken", "old", Condition::None).await.unwrap();
    let upload = store.create("taken", None).await.unwrap();
    let parts = vec![store.put_part("taken", &upload, PartPosition::default(), "new".into()).await.unwrap()];
    let outcome = rival.complete("taken", &upload, parts.clone(), Condition::Absent).await;
    assert_eq!(outcome, Err(StoreError::Changed));
    assert_eq!(content(store, "taken").await, b"old");

    store.complete("taken", &upload, parts, Condition::None).await.unwrap();
    assert_eq!(content(store, "taken").await, b"new");
}

async fn an_aborted_upload_leaves_nothing(store: &dyn Store, abilities: Abilities) {
    let upload = store.create("aborted", None).await.unwrap();
    let parts =
        vec![store.put_part("aborted", &upload, PartPosition::default(), "abc".into()).await.unwrap()];
    store.abort("aborted", &upload).await.unwrap();
    if abilities.aborts_uploads {
        assert!(store.complete("aborted", &upload, parts, Condition::None).await.is_err());
    }
    assert!(is_missing(store, "aborted").await);
    assert!(names(store, "abort").await.is_empty());
    assert_eq!(put(store, "aborted", "free", Condition::Absent).await, Ok(()));
}

/// The first completion may cost the other upload its parts, which must then count as lost.
async fn two_uploads_to_one_name_do_not_mix(store: &dyn Store) {
    let (first, second) =
        (store.create("both", None).await.unwrap(), store.create("both", None).await.unwrap());
    let first_part = store.put_part("both", &first, PartPosition::default(), "first".into()).await.unwrap();
    let second_part =
        store.put_part("both", &second, PartPosition::default(), "second".into()).await.unwrap();
    store.complete("both", &first, vec![first_part], Condition::None).await.unwrap();
    assert_eq!(content(store, "both").await, b"first");
    match store.complete("both", &second, vec![second_part], Condition::None).await {
        Ok(()) => assert_eq!(content(store, "both").await, b"second"),
        Err(StoreError::UploadLost(_)) => assert_eq!(content(store, "both").await, b"first"),
        Err(error) => panic!("{error}"),
    }
}

async fn a_name_is_kept_as_it_is(store: &dyn Store) {
    let name = "odd/year=2024/t+0+1 é%2F#?&[a]|^~.json";
    put(store, name, "abc", Condition::Absent).await.unwrap();
    assert_eq!(content(store, name).await, b"abc");
    assert_eq!(names(store, "odd/").await, [name]);
}

async fn a_listing_has_the_names_with_its_prefix(store: &dyn Store) {
    for name in ["list/a-1", "list/a-2/deep", "list/b"] {
        put(store, name, "abc", Condition::None).await.unwrap();
    }
    assert_eq!(names(store, "list/a").await, ["list/a-1", "list/a-2/deep"]);
    assert_eq!(names(store, "list/").await, ["list/a-1", "list/a-2/deep", "list/b"]);
    assert!(names(store, "nothing/").await.is_empty());
}

async fn a_range_ends_with_its_object(store: &dyn Store) {
    put(store, "digits", "0123456789", Condition::None).await.unwrap();
    let (middle, object) = store.get("digits", 2..5, None).await.unwrap();
    assert_eq!(&middle[..], b"234");
    assert_eq!(object.bytes, 10);
    let (end, _) = store.get("digits", 8..100, None).await.unwrap();
    assert_eq!(&end[..], b"89");
    assert!(matches!(store.get("no-digits", 0..1, None).await, Err(StoreError::Changed)));
}

/// The object is longer than a download's first range.
fn a_download_gives_every_byte(destination: &Destination, store: &dyn Store, runtime: &Handle) {
    let expected: Vec<u8> = (0..100_000_u32).flat_map(u32::to_be_bytes).collect();
    runtime.block_on(store.put("long", expected.clone().into(), None, Condition::None)).unwrap();
    let object = runtime.block_on(existing(store, "long"));

    let downloads = destination.downloads(runtime, Arc::new(|_| {})).unwrap();
    let mut downloaded = Vec::new();
    downloads.start(&object.listed).read_to_end(&mut downloaded).unwrap();
    assert!(downloaded == expected);
}

async fn put(
    store: &dyn Store,
    name: &str,
    text: &'static str,
    condition: Condition,
) -> Result<(), StoreError> {
    store.put(name, text.into(), None, condition).await
}

async fn is_missing(store: &dyn Store, name: &str) -> bool {
    matches!(store.head(name).await, Ok(Head::Missing))
}

async fn existing(store: &dyn Store, name: &str) -> Existing {
    match store.head(name).await.unwrap() {
        Head::Found(existing) => existing,
        Head::Missing | Head::Hidden => panic!("{name} is not there"),
    }
}

async fn content(store: &dyn Store, name: &str) -> Vec<u8> {
    let length = existing(store, name).await.listed.bytes;
    let (bytes, _) = store.get(name, 0..length, None).await.unwrap();
    bytes.to_vec()
}

/// The names on every page of a listing, sorted.
async fn names(store: &dyn Store, prefix: &str) -> Vec<String> {
    let mut names = Vec::new();
    let mut page = None;
    loop {
        let (objects, next) = store.list(prefix, page).await.unwrap();
        for object in objects {
            names.push(String::from(object.name));
        }
        if next.is_none() {
            names.sort();
            return names;
        }
        page = next;
    }
}
