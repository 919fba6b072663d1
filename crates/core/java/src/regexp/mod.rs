//! Java's regular expressions and replacements, for every key that takes one.

mod dialect;
mod refusals;

use fancy_regex::{Captures, Expr, Regex, RegexBuilder};

/// How often a match may go back and try again: for some tens of milliseconds.
const MAX_BACKTRACKS: usize = 1_000_000;

/// What [`whole_match`] makes of a pattern.
#[derive(Clone, Debug)]
pub struct WholeMatch(Regex);

impl WholeMatch {
    /// Whether the pattern matches all of `name`.
    pub fn matches(&self, name: &str) -> bool {
        // Without a limit on backtracking, only a name of a million characters can fail.
        self.0.is_match(name).unwrap_or(false)
    }

    /// The pattern, as it was compiled. It is equal for equal patterns.
    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }
}

/// Compiles a pattern that must match all of a name, as with Java's `Matcher.matches`.
///
/// Like Java's, it takes as long as it needs, so that no name is left out for its cost. It accepts more than
/// [`JavaRegex`] does, since it does not matter here what a group captures.
pub fn whole_match(pattern: &str) -> Result<WholeMatch, String> {
    let pattern = dialect::translate(pattern)?;
    refusals::check_matching(&parse(&pattern)?)?;
    compile(&anchored(&pattern), usize::MAX).map(WholeMatch)
}

/// A pattern whose matches are replaced.
#[derive(Clone)]
pub struct JavaRegex {
    anywhere: Regex,
    whole: Regex,
}

impl JavaRegex {
    /// Refuses a pattern that would match or capture otherwise than in Java.
    pub fn new(pattern: &str) -> Result<Self, String> {
        let pattern = dialect::translate(pattern)?;
        refusals::check_capturing(&parse(&pattern)?)?;
        Ok(Self {
            anywhere: compile(&pattern, MAX_BACKTRACKS)?,
            whole: compile(&anchored(&pattern), MAX_BACKTRACKS)?,
        })
    }

    /// Whether the pattern matches all of `name`.
    pub fn matches(&self, name: &str) -> Result<bool, String> {
        self.whole.is_match(name).map_err(|error| too_costly(name, &error))
    }

    /// How many groups capture.
    pub fn group_count(&self) -> usize {
        self.anywhere.captures_len() - 1
    }

    /// What a group holds in the first match anywhere in `text`. Group 0 is that match.
    pub fn find<'t>(&self, text: &'t str, group: usize) -> Result<Option<&'t str>, String> {
        let groups = self.anywhere.captures(text).map_err(|error| too_costly(text, &error))?;
        Ok(groups.and_then(|groups| groups.get(group)).map(|found| found.as_str()))
    }

    /// Replaces the first match, which can be shorter than the one that [`Self::matches`] finds.
    pub fn replace_first(&self, name: &str, replacement: &Replacement) -> Result<String, String> {
        self.replace(name, replacement, 1)
    }

    /// Replaces every match. As in Java, an empty one counts even right after another match.
    pub fn replace_all(&self, name: &str, replacement: &Replacement) -> Result<String, String> {
        self.replace(name, replacement, usize::MAX)
    }

    fn replace(&self, name: &str, replacement: &Replacement, max_matches: usize) -> Result<String, String> {
        let mut replaced = String::new();
        let mut copied_end = 0;
        let mut search_start = 0;
        for _ in 0..max_matches {
            let groups = self.anywhere.captures_from_pos(name, search_start);
            let Some(groups) = groups.map_err(|error| too_costly(name, &error))? else { break };
            let found = groups.get(0).expect("group 0 is the match").range();
            replaced.push_str(&name[copied_end..found.start]);
            replacement.append(&groups, &mut replaced);
            copied_end = found.end;
            search_start = found.end;
            if found.is_empty() {
                let Some(next) = name[found.end..].chars().next() else { break };
                search_start += next.len_utf8();
            }
        }
        Ok(replaced + &name[copied_end..])
    }
}

fn anchored(pattern: &str) -> String {
    format!(r"\A(?:{pattern})\z")
}

fn parse(pattern: &str) -> Result<Expr, String> {
    Ok(Expr::parse_tree(pattern).map_err(invalid)?.expr)
}

fn compile(pattern: &str, max_backtracks: usize) -> Result<Regex, String> {
    RegexBuilder::new(pattern).backtrack_limit(max_backtracks).build().map_err(invalid)
}

fn invalid(error: fancy_regex::Error) -> String {
    format!("not a regular expression: {error}")
}

fn too_costly(name: &str, error: &fancy_regex::Error) -> String {
    format!("the pattern cannot be tried on `{name}`: {error}; simplify it")
}

/// What takes the place of a match.
#[derive(Clone)]
pub struct Replacement(Vec<Piece>);

#[derive(Clone)]
enum Piece {
    Character(char),
    Group(usize),
}

impl Replacement {
    /// Reads a replacement for the matches of `regex`. Java finds a mistake in one only at the first match.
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

    fn append(&self, groups: &Captures<'_, str>, out: &mut String) {
        for piece in &self.0 {
            match *piece {
                Piece::Character(character) => out.push(character),
                Piece::Group(number) => out.extend(groups.get(number).map(|group| group.as_str())),
            }
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_whole_match_reads_javas_dialect() {
        for (pattern, name, other) in [
            (r"\Qshop.orders\E-\d+", "shop.orders-1", "shop-orders-1"),
            (r"\p{Lower}+\p{Digit}", "ab1", "aB1"),
            ("[a-z&&[^x]]+", "ab", "ax"),
            ("[[:alpha:]]", ":", "z"),
            (r"a\<b\Z", "a<b", "ab"),
            ("a|ab", "ab", "abc"),
            ("(.*)*x", "aax", "aa"),
            ("(?!(tmp|old)_).*", "orders", "tmp_orders"),
            (r"\pL\p{Lo}\p{IsGreek}", "a語λ", "a語l"),
            (r"a\hb\x{e4}", "a bä", "aabä"),
            ("(?iu)größe", "GRÖßE", "grosse"),
            (r"(?x) a \ ? b  # a comment", "a b", "a  b"),
        ] {
            let regex = whole_match(pattern).unwrap();
            assert!(regex.matches(name) && !regex.matches(other), "{pattern}");
        }
        for pattern in ["a{", "a)(b", "(?:ab)++", r"(a*)*\1"] {
            assert!(whole_match(pattern).is_err(), "{pattern}");
        }
    }

    #[test]
    fn every_match_is_replaced_as_in_java() {
        for (pattern, replacement, name, expected) in [
            ("a*", "X", "bäaac", "XbXäXXcX"),
            (r"\Q.\E(\w)", r"\$$1_", "a.b.c", "a$b_$c_"),
            ("^a", "", "aaa", "aa"),
        ] {
            let regex = JavaRegex::new(pattern).unwrap();
            let replacement = Replacement::new(replacement, &regex).unwrap();
            assert_eq!(regex.replace_all(name, &replacement).unwrap(), expected);
        }
    }
}
