//! The character sets in which a database stores a stand-in for a character that it lacks, and says nothing.

use encoding_rs::Encoding;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Charset {
    Ascii,
    Latin1,
    Other(&'static Encoding),
}

impl Charset {
    /// `None` for UTF-8. DOS's code pages count as ASCII, which is all that is sure of them here.
    pub fn of_code_page(number: u32) -> Option<Self> {
        match number {
            437 | 850 => Some(Self::Ascii),
            932 => Some(Self::Other(encoding_rs::SHIFT_JIS)),
            936 => Some(Self::Other(encoding_rs::GBK)),
            949 => Some(Self::Other(encoding_rs::EUC_KR)),
            950 => Some(Self::Other(encoding_rs::BIG5)),
            _ => Encoding::for_label(format!("windows-{number}").as_bytes()).map(Self::Other),
        }
    }

    /// The Encoding Standard takes part 1 for Windows' larger 1252.
    pub fn of_iso_8859(part: u32) -> Option<Self> {
        match part {
            1 => Some(Self::Latin1),
            _ => Encoding::for_label(format!("iso-8859-{part}").as_bytes()).map(Self::Other),
        }
    }

    pub fn holds(self, text: &str) -> bool {
        match self {
            Self::Ascii => text.is_ascii(),
            Self::Latin1 => encoding_rs::mem::is_str_latin1(text),
            Self::Other(encoding) => {
                let (_, _, has_replaced) = encoding.encode(text);
                !has_replaced
            }
        }
    }
}
