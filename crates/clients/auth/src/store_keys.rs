//! A truststore or a keystore, as a config names it.

use culvert_config::key_type::{Secret, Text};
use culvert_config::{ExposeSecret, Key, KeyInfo, Section};

use crate::pem::Pem;
use crate::store::read_store;

/// The keys with which Java's clients name a store's file, or give its contents as text.
pub struct StoreKeys {
    /// The file.
    pub location: &'static Key<Text>,
    /// The file's password.
    pub password: &'static Key<Secret>,
    /// The password of the private key, if the key is wanted. Unset, it is the file's.
    pub key_password: Option<&'static Key<Secret>>,
    /// The keys that give the store as PEM text, in place of a file. The first is blamed for all of that text.
    pub inline: &'static [InlinePem],
}

/// A key whose value is a part of a store, as PEM text.
pub enum InlinePem {
    /// Such as `ssl.keystore.key`.
    PrivateKey(&'static Key<Secret>),
    /// Such as `ssl.truststore.certificates`.
    Certificates(&'static Key<Text>),
}

impl StoreKeys {
    /// The store's contents, with the key to blame for them. `None` if the store is unset, or after an error.
    pub fn read(&self, section: &Section<'_>) -> Option<(&'static KeyInfo, Pem)> {
        let inline = self.read_inline(section);
        if section.given(self.location).is_none() {
            return inline;
        }
        if let Some((inline_key, _)) = inline {
            section.error(self.location, format_args!("excludes `{}`; remove one", inline_key.name));
        }
        let password = section.get(self.password).unwrap_or_default();
        let key_password = match self.key_password {
            Some(key) => section.get(key).unwrap_or_else(|| password.clone()),
            None => Default::default(),
        };
        let pem = section.parse(self.location, |path| {
            read_store(path, password.expose_secret(), key_password.expose_secret())
        })?;
        Some((self.location.info(), pem))
    }

    fn read_inline(&self, section: &Section<'_>) -> Option<(&'static KeyInfo, Pem)> {
        let mut text = String::new();
        for part in self.inline {
            match part {
                InlinePem::PrivateKey(key) => text += section.get(key).unwrap_or_default().expose_secret(),
                InlinePem::Certificates(key) => text += section.get(key).unwrap_or_default(),
            }
        }
        if text.is_empty() {
            return None;
        }
        let blamed = match self.inline[0] {
            InlinePem::PrivateKey(key) => key.info(),
            InlinePem::Certificates(key) => key.info(),
        };
        Some((blamed, Pem::new(restore_lines(&text))))
    }
}

/// Text from a properties file has lost its line breaks, so they are put back around each marker.
fn restore_lines(text: &str) -> String {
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
