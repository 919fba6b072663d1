//! The JKS format: a count of entries, the entries, and a digest of it all with the password.

use sha1::{Digest, Sha1};

use crate::pem::{self, CERTIFICATE, PRIVATE_KEY};

pub const MAGIC: [u8; 4] = [0xFE, 0xED, 0xFE, 0xED];
const DIGEST_BYTES: usize = 20;
const DIGEST_SALT: &[u8] = b"Mighty Aphrodite";
const KEY_ENTRY: usize = 1;
const DAMAGED: &str = "the file is damaged";

/// As in Java, a store opens without its password, but is then not checked, and its keys stay shut.
pub fn open(bytes: &[u8], password: &str, key_password: &str) -> Result<String, &'static str> {
    let (body, digest) = bytes.split_last_chunk::<DIGEST_BYTES>().ok_or(DAMAGED)?;
    if !password.is_empty() && sha1(&[&utf16(password), DIGEST_SALT, body]) != *digest {
        return Err("the password is wrong, or the file is damaged");
    }
    let Entries { key, chain, trusted } = Entries::read(Input(body)).ok_or(DAMAGED)?;
    let mut text = String::new();
    if let Some(key) = key
        && !key_password.is_empty()
    {
        let key = unlock(key, &utf16(key_password)).ok_or("the key's password is wrong")?;
        text += &pem::block(PRIVATE_KEY, &key);
    }
    for certificate in chain.iter().chain(&trusted) {
        text += &pem::block(CERTIFICATE, certificate);
    }
    Ok(text)
}

#[derive(Default)]
struct Entries<'a> {
    key: Option<&'a [u8]>,
    chain: Vec<&'a [u8]>,
    trusted: Vec<&'a [u8]>,
}

impl<'a> Entries<'a> {
    fn read(mut input: Input<'a>) -> Option<Self> {
        let mut entries = Self::default();
        let _magic_and_version = input.take(8)?;
        for _ in 0..input.number(4)? {
            let tag = input.number(4)?;
            let _alias = input.block(2)?;
            let _date = input.take(8)?;
            if tag != KEY_ENTRY {
                entries.trusted.push(input.certificate()?);
                continue;
            }
            let key = input.block(4)?;
            let chain = (0..input.number(4)?).map(|_| input.certificate()).collect::<Option<_>>()?;
            if entries.key.is_none() {
                entries.key = Some(key);
                entries.chain = chain;
            }
        }
        Some(entries)
    }
}

/// Inside PKCS#8's wrapper lie a salt, the key masked by a chain of digests, and a digest of the key.
fn unlock(wrapped: &[u8], password: &[u8]) -> Option<Vec<u8>> {
    let mut wrapper = Input(Input(wrapped).der()?);
    let _algorithm = wrapper.der()?;
    let locked = wrapper.der()?;
    let (&(mut mask), rest) = locked.split_first_chunk::<DIGEST_BYTES>()?;
    let (masked, digest) = rest.split_last_chunk::<DIGEST_BYTES>()?;
    let mut key = Vec::new();
    for block in masked.chunks(DIGEST_BYTES) {
        mask = sha1(&[password, &mask]);
        key.extend(block.iter().zip(mask).map(|(byte, mask)| byte ^ mask));
    }
    (sha1(&[password, &key]) == *digest).then_some(key)
}

fn sha1(parts: &[&[u8]]) -> [u8; DIGEST_BYTES] {
    parts.iter().fold(Sha1::new(), |digest, part| digest.chain_update(part)).finalize().into()
}

fn utf16(password: &str) -> Vec<u8> {
    password.encode_utf16().flat_map(u16::to_be_bytes).collect()
}

struct Input<'a>(&'a [u8]);

impl<'a> Input<'a> {
    fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        self.0.split_off(..length)
    }

    fn number(&mut self, width: usize) -> Option<usize> {
        Some(self.take(width)?.iter().fold(0, |number, &byte| number << 8 | usize::from(byte)))
    }

    /// Bytes that follow their length.
    fn block(&mut self, width: usize) -> Option<&'a [u8]> {
        self.number(width).and_then(|length| self.take(length))
    }

    fn certificate(&mut self) -> Option<&'a [u8]> {
        let _type = self.block(2)?;
        self.block(4)
    }

    /// The contents of one DER value.
    fn der(&mut self) -> Option<&'a [u8]> {
        let _tag = self.take(1)?;
        match self.number(1)? {
            length @ ..0x80 => self.take(length),
            width => self.block(width - 0x80),
        }
    }
}
