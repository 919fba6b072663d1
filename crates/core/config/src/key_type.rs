//! The types that a [`Key`](crate::Key) can have, and what reading each gives.
//!
//! | Type | Gives |
//! |---|---|
//! | [`Text`] | `Option<&str>` |
//! | [`List`] | `Vec<&str>` |
//! | [`Secret`] | `Option<SecretString>` |
//! | `bool`, an integer type, or an enum of [`choices!`](crate::choices) | That type. The key has a default, or is required |
//! | [`Millis`], [`Seconds`] | `Duration`, likewise |
//! | An `Option` of one of the last two rows | `None` if the key is unset or empty |
//! | [`Ignored`] | Nothing |

use std::time::Duration;

use secrecy::SecretString;

use crate::{KeyInfo, Kind, Section};

/// The type of a key.
pub trait KeyType {
    /// What reading the key gives.
    type Value<'a>;
    /// How the manual and the REST API describe it.
    const KIND: Kind;

    /// Reads the key, and reports a bad value to `section`.
    fn read<'a>(section: &Section<'a>, key: &KeyInfo) -> Self::Value<'a>;
}

/// A type whose text may be read as it is written: any but [`Secret`].
pub trait Printable: KeyType {}

/// A type whose keys can have a range.
pub trait Number: KeyType {}

/// A type whose value is parsed from one word.
pub trait Scalar {
    /// What the word stands for.
    type Parsed;
    /// As [`KeyType::KIND`].
    const KIND: Kind;
    /// Lets reading go on to the next mistake, once the key's own has been reported.
    const AFTER_ERROR: Self::Parsed;

    /// `kind` is the key's, which may be narrower than the type's.
    fn parse(text: &str, kind: Kind) -> Result<Self::Parsed, String>;
}

/// Any text.
pub enum Text {}

/// Items between commas. They are trimmed, and the empty ones that stray commas leave are dropped.
pub enum List {}

/// Text that no message may repeat. Its value cannot be printed.
pub enum Secret {}

/// A length of time, in milliseconds.
pub enum Millis {}

/// A length of time, in seconds.
pub enum Seconds {}

/// A key that is accepted for Java's sake, and has no effect.
pub enum Ignored {}

impl KeyType for Text {
    type Value<'a> = Option<&'a str>;
    const KIND: Kind = Kind::Text;

    fn read<'a>(section: &Section<'a>, key: &KeyInfo) -> Option<&'a str> {
        section.text_of(key)
    }
}

impl KeyType for List {
    type Value<'a> = Vec<&'a str>;
    const KIND: Kind = Kind::List;

    fn read<'a>(section: &Section<'a>, key: &KeyInfo) -> Vec<&'a str> {
        let items = section.text_of(key).unwrap_or_default().split(',');
        items.map(str::trim).filter(|item| !item.is_empty()).collect()
    }
}

/// An empty secret counts as unset.
impl KeyType for Secret {
    type Value<'a> = Option<SecretString>;
    const KIND: Kind = Kind::Secret;

    fn read(section: &Section<'_>, key: &KeyInfo) -> Option<SecretString> {
        section.text_of(key).filter(|text| !text.is_empty()).map(SecretString::from)
    }
}

impl KeyType for Ignored {
    type Value<'a> = ();
    const KIND: Kind = Kind::Ignored;

    fn read(_: &Section<'_>, _: &KeyInfo) {}
}

impl<T: Scalar> KeyType for T {
    type Value<'a> = T::Parsed;
    const KIND: Kind = <T as Scalar>::KIND;

    fn read(section: &Section<'_>, key: &KeyInfo) -> T::Parsed {
        section.parse_text(key, |text| T::parse(text, key.kind)).unwrap_or(T::AFTER_ERROR)
    }
}

impl<T: Scalar> KeyType for Option<T> {
    type Value<'a> = Option<T::Parsed>;
    const KIND: Kind = <T as Scalar>::KIND;

    fn read(section: &Section<'_>, key: &KeyInfo) -> Option<T::Parsed> {
        section.is_given(key).then(|| <T as KeyType>::read(section, key))
    }
}

impl Printable for Text {}
impl Printable for List {}
impl Printable for Ignored {}
impl<T: Scalar> Printable for T {}
impl<T: Scalar> Printable for Option<T> {}
impl<T: Scalar + Number> Number for Option<T> {}

impl Scalar for bool {
    type Parsed = Self;
    const KIND: Kind = Kind::Boolean;
    const AFTER_ERROR: Self = false;

    fn parse(text: &str, _: Kind) -> Result<Self, String> {
        text.to_lowercase().parse().map_err(|_| format!("`{text}` is not true or false"))
    }
}

/// Implements [`Number`] for a type, given its bounds and what it makes of a number within them.
macro_rules! number {
    ($type:ty => $parsed:ty, $min:expr, $max:expr, |$number:ident| $convert:expr) => {
        impl Number for $type {}

        impl Scalar for $type {
            type Parsed = $parsed;
            const KIND: Kind = Kind::Integer($min, $max);
            const AFTER_ERROR: $parsed = {
                let $number = 0_i64;
                $convert
            };

            fn parse(text: &str, kind: Kind) -> Result<$parsed, String> {
                let $number = parse_integer(text, kind)?;
                Ok($convert)
            }
        }
    };
}

number!(u8 => u8, 0, u8::MAX as i64, |number| number as u8);
number!(u16 => u16, 0, u16::MAX as i64, |number| number as u16);
number!(u32 => u32, 0, u32::MAX as i64, |number| number as u32);
number!(u64 => u64, 0, i64::MAX, |number| number as u64);
number!(usize => usize, 0, i64::MAX, |number| number as usize);
number!(i32 => i32, i32::MIN as i64, i32::MAX as i64, |number| number as i32);
number!(i64 => i64, i64::MIN, i64::MAX, |number| number);
number!(Millis => Duration, 0, i64::MAX, |number| Duration::from_millis(number as u64));
number!(Seconds => Duration, 0, i64::MAX, |number| Duration::from_secs(number as u64));

fn parse_integer(text: &str, kind: Kind) -> Result<i64, String> {
    let Kind::Integer(min, max) = kind else { unreachable!("a number's key has bounds") };
    match text.parse() {
        Ok(number) if (min..=max).contains(&number) => Ok(number),
        _ if max == i64::MAX => Err(format!("`{text}` is not a whole number of at least {min}")),
        _ => Err(format!("`{text}` is not a whole number from {min} to {max}")),
    }
}

/// The choice whose word is `text`, in any case.
pub fn choose<T: Copy>(text: &str, choices: &[(&str, T)]) -> Result<T, String> {
    if let Some(&(_, choice)) = choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(text)) {
        return Ok(choice);
    }
    let words: Vec<_> = choices.iter().map(|&(word, _)| word).collect();
    Err(format!("`{text}` is not supported; use one of {}", words.join(", ")))
}

/// Defines an enum that is the type of a key, with the word for each variant. It displays as that word.
/// [`keys!`](crate::keys) has an example.
#[macro_export]
macro_rules! choices {
    (
        $(#[$meta:meta])* $visibility:vis enum $name:ident {
            $($(#[$variant_meta:meta])* $variant:ident = $word:literal),+ $(,)?
        }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        $visibility enum $name {
            $(#[doc = concat!("`", $word, "`.")] $(#[$variant_meta])* $variant),+
        }

        impl $crate::key_type::Scalar for $name {
            type Parsed = Self;
            const KIND: $crate::Kind = $crate::Kind::Choice(&[$($word),+]);
            const AFTER_ERROR: Self = [$(Self::$variant),+][0];

            fn parse(text: &str, _: $crate::Kind) -> ::std::result::Result<Self, String> {
                $crate::key_type::choose(text, &[$(($word, Self::$variant)),+])
            }
        }

        impl ::std::fmt::Display for $name {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                f.write_str(match self {
                    $(Self::$variant => $word),+
                })
            }
        }
    };
}
