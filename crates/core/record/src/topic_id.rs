use std::fmt;
use std::num::NonZeroU128;
use std::str::FromStr;

use base64_simd::URL_SAFE_NO_PAD;

/// Tells a topic from an earlier one of the same name. Brokers have such ids since Kafka 2.8.
///
/// Its text is the one that `kafka-topics --describe` shows.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TopicId([u8; 16]);

impl TopicId {
    /// The id with these bits. Zero is what a broker without ids sends, and is no id.
    pub fn new(bits: u128) -> Option<Self> {
        NonZeroU128::new(bits).map(|bits| Self(bits.get().to_be_bytes()))
    }

    /// Whether both ids are known, and are not the same.
    pub fn differ(first: Option<Self>, second: Option<Self>) -> bool {
        first.is_some() && second.is_some() && first != second
    }
}

impl fmt::Display for TopicId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&URL_SAFE_NO_PAD.encode_to_string(self.0))
    }
}

impl fmt::Debug for TopicId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for TopicId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let bytes = URL_SAFE_NO_PAD.decode_to_vec(text).ok().and_then(|bytes| bytes.try_into().ok());
        bytes
            .and_then(|bytes| Self::new(u128::from_be_bytes(bytes)))
            .ok_or("a topic's id has 22 characters, as `kafka-topics --describe` shows it")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_text_is_kafkas() {
        // Kafka's metadata topic has the id 1.
        assert_eq!(TopicId::new(1).unwrap().to_string(), "AAAAAAAAAAAAAAAAAAAAAQ");
        assert_eq!("_____________________w".parse().ok(), TopicId::new(u128::MAX));
        assert!("AAAAAAAAAAAAAAAAAAAAAA".parse::<TopicId>().is_err());
        assert!("orders".parse::<TopicId>().is_err());
    }
}
