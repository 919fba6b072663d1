//! From a pattern to its tokens.

use super::{DateTimeFormat, Field, Token};
use crate::date_pattern::{Item, Pattern};
use crate::joda::Zone;
use crate::joda::names::{Language, NameSet};

/// The length of a run from which a name is written in full.
const FULL_NAME_WIDTH: usize = 4;

impl DateTimeFormat {
    /// Compiles `pattern`. The whole of `locale` is taken as a language code, and matters only for names.
    ///
    /// It refuses an unknown letter, an empty pattern, and names in a language that it has no table for.
    pub fn new(pattern: &str, locale: &str, zone: Zone) -> Result<Self, String> {
        let language = Language::new(locale);
        let mut tokens = Vec::new();
        let mut has_full_names = false;
        for item in Pattern::read(pattern).items {
            match item {
                Item::Literal(character) => tokens.push(Token::Literal(character)),
                Item::Field { letter, width } => {
                    let token = token(letter, width, &language, &zone);
                    tokens.push(token.map_err(|refusal| refusal.message(letter, width, locale))?);
                    has_full_names |= matches!(letter, 'M' | 'E') && width >= FULL_NAME_WIDTH;
                }
            }
        }
        if tokens.is_empty() {
            return Err("the pattern is empty; write one such as 'dt'=yyyy-MM-dd".to_owned());
        }
        Ok(Self { tokens, zone, has_short_names_for_long: has_full_names && language.is_fallback() })
    }
}

/// Why a run of letters has no token.
enum Refusal {
    UnknownLetter,
    MissingNames,
}

impl Refusal {
    fn message(self, letter: char, width: usize, locale: &str) -> String {
        match self {
            Self::UnknownLetter => format!(
                "`{letter}` is not a letter of Joda's date patterns; put text in single quotes, as in \
                 'dt'=yyyy-MM-dd"
            ),
            Self::MissingNames => format!(
                "`{}` prints a name, and Culvert lacks those names for the locale `{locale}`; use the locale \
                 `en`, or a pattern of numbers only",
                letter.to_string().repeat(width)
            ),
        }
    }
}

fn token(letter: char, width: usize, language: &Language, zone: &Zone) -> Result<Token, Refusal> {
    let is_full = width >= FULL_NAME_WIDTH;
    let name = |field, first, set| match language.names(set) {
        Some(names) => Ok(Token::Name { field, first, names }),
        None => Err(Refusal::MissingNames),
    };
    match (letter, width) {
        ('G', _) => name(Field::Era, 0, NameSet::Eras),
        ('a', _) => name(Field::HalfOfDay, 0, NameSet::HalvesOfDay),
        ('M', _) if is_full => name(Field::Month, 1, NameSet::Months),
        ('M', 3) => name(Field::Month, 1, NameSet::ShortMonths),
        ('E', _) if is_full => name(Field::Weekday, 1, NameSet::Weekdays),
        ('E', _) => name(Field::Weekday, 1, NameSet::ShortWeekdays),
        ('y' | 'Y', 2) => Ok(Token::TwoDigits(Field::Year)),
        ('x', 2) => Ok(Token::TwoDigits(Field::WeekYear)),
        ('S', _) => Ok(Token::Fraction { digits: width }),
        ('Z', 1) => Ok(Token::Offset { separator: "" }),
        ('Z', 2) => Ok(Token::Offset { separator: ":" }),
        ('Z', _) => Ok(Token::ZoneId(zone.id())),
        ('z', _) if language.has_zone_names() => {
            Ok(Token::ZoneName(language.zone_names(&zone.id(), is_full)))
        }
        ('z', _) => Err(Refusal::MissingNames),
        _ => Ok(Token::Number { field: numeric_field(letter)?, min_digits: width }),
    }
}

fn numeric_field(letter: char) -> Result<Field, Refusal> {
    Ok(match letter {
        'C' => Field::Century,
        'y' => Field::Year,
        'Y' => Field::YearOfEra,
        'x' => Field::WeekYear,
        'w' => Field::Week,
        'e' => Field::Weekday,
        'M' => Field::Month,
        'd' => Field::DayOfMonth,
        'D' => Field::DayOfYear,
        'H' => Field::Hour0To23,
        'k' => Field::Hour1To24,
        'K' => Field::Hour0To11,
        'h' => Field::Hour1To12,
        'm' => Field::Minute,
        's' => Field::Second,
        _ => return Err(Refusal::UnknownLetter),
    })
}
