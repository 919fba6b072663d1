//! The three formats in which Java keeps keys and certificates: JKS, PKCS#12 and PEM.

use p12_keystore::{KeyStore, KeyStoreEntry, Pkcs12ImportPolicy};
use sha1::{Digest, Sha1};

const DIGEST_BYTES: usize = 20;
const DAMAGED: &str = "the file is damaged";

/// A store's contents, as PEM text.
#[derive(Default)]
pub struct Store {
    /// Every certificate.
    pub certificates: String,
    /// The first private key, and its chain.
    pub identity: String,
}

/// Tells the format by the content, as Java does for the first two. JKS keys are skipped without a password.
pub fn open(bytes: &[u8], password: Option<&str>, key_password: Option<&str>) -> Result<Store, &'static str> {
    match (bytes, str::from_utf8(bytes)) {
        ([0xFE, 0xED, 0xFE, 0xED, ..], _) => jks(bytes, password, key_password),
        (_, Ok(text)) if text.contains("-----BEGIN ") => Ok(Store::from_pem(text)),
        ([0x30, ..], _) => pkcs12(bytes, password.unwrap_or_default()),
        _ => Err("it is not in the JKS, PKCS12 or PEM format"),
    }
}

impl Store {
    /// Text from a properties file has lost its line breaks, so they are put back around each marker.
    pub fn from_pem(text: &str) -> Self {
        let mut lines = String::new();
        for part in text.split("-----") {
            if part.starts_with("BEGIN ") || part.starts_with("END ") {
                lines.push_str(&format!("-----{part}-----\n"));
            } else {
                lines.extend(part.split_whitespace().flat_map(|word| [word, "\n"]));
            }
        }
        Self { certificates: lines.clone(), identity: lines }
    }

    fn add<'a>(&mut self, key: Option<&[u8]>, chain: impl IntoIterator<Item = &'a [u8]>) {
        let pem = |label: &str, der: &[u8]| {
            format!(
                "-----BEGIN {label}-----\n{}\n-----END {label}-----\n",
                base64_simd::STANDARD.encode_to_string(der)
            )
        };
        let chain: String = chain.into_iter().map(|der| pem("CERTIFICATE", der)).collect();
        if let Some(key) = key.filter(|_| self.identity.is_empty()) {
            self.identity = pem("PRIVATE KEY", key) + &chain;
        }
        self.certificates += &chain;
    }
}

fn pkcs12(bytes: &[u8], password: &str) -> Result<Store, &'static str> {
    let file = KeyStore::from_pkcs12(bytes, password, Pkcs12ImportPolicy::Relaxed);
    let mut store = Store::default();
    for (_, entry) in file.map_err(|_| "the password is wrong, or the file is damaged")?.entries() {
        match entry {
            KeyStoreEntry::PrivateKeyChain(it) => {
                store.add(Some(it.key().as_der()), it.certs().iter().map(|it| it.as_der()))
            }
            KeyStoreEntry::Certificate(it) => store.add(None, [it.as_der()]),
            _ => {}
        }
    }
    Ok(store)
}

fn jks(bytes: &[u8], password: Option<&str>, key_password: Option<&str>) -> Result<Store, &'static str> {
    let (content, digest) = bytes.split_last_chunk::<DIGEST_BYTES>().ok_or(DAMAGED)?;
    if password.is_some_and(|password| keyed_digest(password, &[b"Mighty Aphrodite", content]) != *digest) {
        return Err("the password is wrong, or the file is damaged");
    }
    let mut file = Cursor(content);
    let mut store = Store::default();
    let _magic_and_version = file.take(8)?;
    for _ in 0..file.number(4)? {
        let (has_key, _alias, _date) = (file.number(4)? == 1, file.sized(2)?, file.take(8)?);
        let (sealed, length) = if has_key { (Some(file.sized(4)?), file.number(4)?) } else { (None, 1) };
        let chain = (0..length).map(|_| file.sized(2).and_then(|_type| file.sized(4)));
        let chain = chain.collect::<Result<Vec<_>, _>>()?;
        let key = sealed.zip(key_password).map(|(sealed, password)| unseal(sealed, password)).transpose()?;
        store.add(key.as_deref(), chain);
    }
    Ok(store)
}

/// A JKS key is a salt, the key under a stream of chained digests, and a digest to check it by.
fn unseal(der: &[u8], password: &str) -> Result<Vec<u8>, &'static str> {
    let mut info = Cursor(Cursor(der).element()?);
    let (_algorithm, sealed) = (info.element()?, info.element()?);
    let (salt, rest) = sealed.split_first_chunk::<DIGEST_BYTES>().ok_or(DAMAGED)?;
    let (hidden, check) = rest.split_last_chunk::<DIGEST_BYTES>().ok_or(DAMAGED)?;
    let stream =
        std::iter::successors(Some(*salt), |last| Some(keyed_digest(password, &[last]))).skip(1).flatten();
    let key: Vec<u8> = hidden.iter().zip(stream).map(|(byte, mask)| byte ^ mask).collect();
    (keyed_digest(password, &[&key]) == *check).then_some(key).ok_or("the key's password is wrong")
}

fn keyed_digest(password: &str, parts: &[&[u8]]) -> [u8; DIGEST_BYTES] {
    let mut digest = Sha1::new();
    password.encode_utf16().for_each(|unit| digest.update(unit.to_be_bytes()));
    parts.iter().for_each(|part| digest.update(part));
    digest.finalize().into()
}

struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    fn take(&mut self, count: usize) -> Result<&'a [u8], &'static str> {
        self.0.split_off(..count).ok_or(DAMAGED)
    }

    fn number(&mut self, width: usize) -> Result<usize, &'static str> {
        Ok(self.take(width)?.iter().fold(0, |number, &byte| number << 8 | usize::from(byte)))
    }

    /// Bytes after a length of `width` bytes.
    fn sized(&mut self, width: usize) -> Result<&'a [u8], &'static str> {
        let length = self.number(width)?;
        self.take(length)
    }

    /// The content of a DER element.
    fn element(&mut self) -> Result<&'a [u8], &'static str> {
        let (_tag, length) = (self.take(1)?, self.number(1)?);
        if length < 0x80 { self.take(length) } else { self.sized(length - 0x80) }
    }
}
