//! Java's regular expressions and replacements, for the names of topics.

mod dialect;
mod refusals;

use culvert_connector::Failure;
use fancy_regex::{Expr, Regex, RegexBuilder};

/// How often a match may go back and try again: for some tens of milliseconds.
const BACKTRACKS: usize = 1_000_000;

#[derive(Clone)]
pub(crate) struct JavaRegex {
    anywhere: Regex,
    whole: Regex,
}

impl JavaRegex {
    pub fn new(pattern: &str) -> Result<Self, String> {
        Self::with_limit(pattern, BACKTRACKS)
    }

    /// One that, like Java's, takes as long as it needs: for callers that cannot report a failure.
    pub fn unlimited(pattern: &str) -> Result<Self, String> {
        Self::with_limit(pattern, usize::MAX)
    }

    fn with_limit(pattern: &str, backtracks: usize) -> Result<Self, String> {
        let pattern = dialect::translate(pattern)?;
        let invalid = |error| format!("not a regular expression: {error}");
        refusals::check(&Expr::parse_tree(&pattern).map_err(invalid)?.expr)?;
        let compile =
            |pattern: &str| RegexBuilder::new(pattern).backtrack_limit(backtracks).build().map_err(invalid);
        Ok(Self { anywhere: compile(&pattern)?, whole: compile(&format!(r"\A(?:{pattern})\z"))? })
    }

    /// Whether it matches all of `topic`.
    pub fn matches(&self, topic: &str) -> Result<bool, Failure> {
        self.whole.is_match(topic).map_err(|error| too_costly(topic, &error))
    }

    /// Replaces the first match, which can be shorter than the one that [`Self::matches`] finds.
    pub fn replace_first(&self, topic: &str, replacement: &Replacement) -> Result<String, Failure> {
        let groups = self.anywhere.captures(topic).map_err(|error| too_costly(topic, &error))?;
        let Some((all, groups)) = groups.and_then(|groups| Some((groups.get(0)?, groups))) else {
            return Ok(topic.to_owned());
        };
        let mut replaced = topic[..all.start()].to_owned();
        for piece in &replacement.0 {
            match *piece {
                Piece::Character(character) => replaced.push(character),
                Piece::Group(number) => replaced.extend(groups.get(number).map(|group| group.as_str())),
            }
        }
        Ok(replaced + &topic[all.end()..])
    }
}

fn too_costly(topic: &str, error: &fancy_regex::Error) -> Failure {
    Failure::Config(format!("the pattern cannot be tried on `{topic}`: {error}; simplify it"))
}

/// What takes the place of a match.
#[derive(Clone)]
pub(crate) struct Replacement(Vec<Piece>);

#[derive(Clone)]
enum Piece {
    Character(char),
    Group(usize),
}

impl Replacement {
    /// Unlike Java, it finds a mistake before the first record does.
    pub fn new(text: &str, regex: &JavaRegex) -> Result<Self, String> {
        let mut pieces = Vec::new();
        let mut rest = text.chars();
        while let Some(character) = rest.next() {
            pieces.push(match character {
                '\\' => Piece::Character(rest.next().ok_or("a backslash has nothing after it")?),
                '$' => {
                    let (number, after) = group(rest.as_str(), &regex.anywhere)?;
                    rest = after.chars();
                    Piece::Group(number)
                }
                _ => Piece::Character(character),
            });
        }
        Ok(Self(pieces))
    }
}

/// Reads what follows a `$`. A number takes as many digits as still name a group, so `$12` may be `$1` and `2`.
fn group<'t>(text: &'t str, regex: &Regex) -> Result<(usize, &'t str), String> {
    if let Some((name, rest)) = text.strip_prefix('{').and_then(|text| text.split_once('}')) {
        let number = regex.capture_names().position(|known| known == Some(name));
        return Ok((number.ok_or_else(|| format!("the pattern has no group named `{name}`"))?, rest));
    }
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    if digits == 0 {
        return Err(
            r"a `$` needs a group's number or `{name}` after it; write `\$` for the sign itself".to_owned()
        );
    }
    let groups = (1..=digits).map_while(|length| {
        let number = text[..length].parse().ok().filter(|&number| number < regex.captures_len())?;
        Some((number, &text[length..]))
    });
    groups.last().ok_or_else(|| format!("the pattern has no group {}", &text[..1]))
}
