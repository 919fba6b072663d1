//! Files of keys and certificates, in the PKCS#12 or PEM format.

use p12_keystore::{KeyStore, KeyStoreEntry, Pkcs12ImportPolicy};

/// A store's contents, as PEM text. The content decides the format, as it does for Java's JKS and PKCS12.
pub fn open(bytes: &[u8], password: &str) -> Result<String, &'static str> {
    match (bytes, str::from_utf8(bytes)) {
        (_, Ok(text)) if text.contains("-----BEGIN ") => Ok(text.to_owned()),
        ([0xFE, 0xED, 0xFE, 0xED, ..], _) => Err("the JKS format is not supported; convert the file with \
             `keytool -importkeystore -srckeystore OLD -destkeystore NEW -deststoretype PKCS12`"),
        _ => pkcs12(bytes, password),
    }
}

/// Text from a properties file has lost its line breaks, so they are put back around each marker.
pub fn restore_lines(text: &str) -> String {
    let mut lines = String::new();
    for part in text.split("-----") {
        if part.starts_with("BEGIN ") || part.starts_with("END ") {
            lines.extend(["-----", part, "-----\n"]);
        } else {
            lines.extend(part.split_whitespace().flat_map(|word| [word, "\n"]));
        }
    }
    lines
}

/// A key and its chain come first, since an identity's own certificate must.
fn pkcs12(bytes: &[u8], password: &str) -> Result<String, &'static str> {
    let file = KeyStore::from_pkcs12(bytes, password, Pkcs12ImportPolicy::Relaxed)
        .map_err(|_| "the password is wrong, or the file is neither PKCS12 nor PEM")?;
    let mut blocks = Vec::new();
    if let Some((_, own)) = file.private_key_chain() {
        blocks.push(pem("PRIVATE KEY", own.key().as_der()));
        blocks.extend(own.certs().iter().map(|it| pem("CERTIFICATE", it.as_der())));
    }
    for (_, entry) in file.entries() {
        if let KeyStoreEntry::Certificate(it) = entry {
            blocks.push(pem("CERTIFICATE", it.as_der()));
        }
    }
    Ok(blocks.concat())
}

fn pem(label: &str, der: &[u8]) -> String {
    format!(
        "-----BEGIN {label}-----\n{}\n-----END {label}-----\n",
        base64_simd::STANDARD.encode_to_string(der)
    )
}
