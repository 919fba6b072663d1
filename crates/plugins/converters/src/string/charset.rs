use std::borrow::Cow;
use std::str::FromStr;

use bumpalo::Bump;
use encoding_rs::{EncoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE};

/// A Java charset. Those that the web's encoding standard defines differently, or cannot write,
/// have variants of their own.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "the variants are the charsets of those names")]
pub enum Charset {
    Utf8,
    Ascii,
    Latin1,
    /// Big-endian unless a byte-order mark says otherwise, and written with one.
    Utf16,
    Utf16Be,
    Utf16Le,
    Web(&'static Encoding),
}

impl FromStr for Charset {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Ok(match name.to_ascii_lowercase().replace(['-', '_'], "").as_str() {
            "usascii" | "ascii" => Self::Ascii,
            "iso88591" | "88591" | "latin1" | "l1" => Self::Latin1,
            "utf16" | "unicode" => Self::Utf16,
            "utf16be" => Self::Utf16Be,
            "utf16le" => Self::Utf16Le,
            _ => match Encoding::for_label(name.as_bytes()) {
                Some(encoding) if encoding == UTF_8 => Self::Utf8,
                Some(encoding) if encoding.output_encoding() == encoding => Self::Web(encoding),
                _ => {
                    return Err(format!(
                        "`{name}` is not supported; use UTF-8, UTF-16, UTF-16BE, UTF-16LE, US-ASCII, or an \
                         ISO-8859, Windows, KOI8, Chinese, Japanese or Korean charset"
                    ));
                }
            },
        })
    }
}

impl Charset {
    /// Borrows `bytes` where they are UTF-8 already. What cannot be read becomes U+FFFD.
    pub fn decode<'a>(self, bytes: &'a [u8], bump: &'a Bump) -> &'a str {
        let ascii = |&byte: &u8| if byte.is_ascii() { byte.into() } else { char::REPLACEMENT_CHARACTER };
        let text = match self {
            Self::Utf8 => UTF_8.decode_without_bom_handling(bytes).0,
            Self::Ascii => bytes.iter().map(ascii).collect(),
            Self::Latin1 => encoding_rs::mem::decode_latin1(bytes),
            Self::Utf16 => UTF_16BE.decode(bytes).0,
            Self::Utf16Be => UTF_16BE.decode_without_bom_handling(bytes).0,
            Self::Utf16Le => UTF_16LE.decode_without_bom_handling(bytes).0,
            Self::Web(encoding) => encoding.decode_without_bom_handling(bytes).0,
        };
        match text {
            Cow::Borrowed(text) => text,
            Cow::Owned(text) => bump.alloc_str(&text),
        }
    }

    /// Appends `text`. What cannot be written becomes `?`.
    pub fn encode(self, text: &str, out: &mut Vec<u8>) {
        let up_to = |last: char| {
            text.chars().map(move |character| if character <= last { character as u8 } else { b'?' })
        };
        match self {
            Self::Utf8 => out.extend_from_slice(text.as_bytes()),
            Self::Ascii => out.extend(up_to('\x7F')),
            Self::Latin1 => out.extend(up_to('\u{FF}')),
            Self::Utf16 if text.is_empty() => {}
            Self::Utf16 => {
                out.extend([0xFEFF].into_iter().chain(text.encode_utf16()).flat_map(u16::to_be_bytes))
            }
            Self::Utf16Be => out.extend(text.encode_utf16().flat_map(u16::to_be_bytes)),
            Self::Utf16Le => out.extend(text.encode_utf16().flat_map(u16::to_le_bytes)),
            Self::Web(encoding) => encode_web(encoding, text, out),
        }
    }
}

/// [`Encoding::encode`] would write an HTML character reference where Java writes `?`.
fn encode_web(encoding: &'static Encoding, mut text: &str, out: &mut Vec<u8>) {
    let mut encoder = encoding.new_encoder();
    loop {
        out.reserve(text.len() + 16);
        let (result, read) = encoder.encode_from_utf8_to_vec_without_replacement(text, out, true);
        text = &text[read..];
        match result {
            EncoderResult::InputEmpty => return,
            EncoderResult::OutputFull => {}
            EncoderResult::Unmappable(_) => out.push(b'?'),
        }
    }
}
