//! The `rules` of the `rename` filter.

use std::collections::BTreeSet;

use culvert_config::key_type::{List, Text};
use culvert_config::{Key, Section, choices, keys};
use culvert_java::{JavaRegex, Replacement};

choices! {
    pub(crate) enum Rule {
        LowerToUpper = "lower_to_upper",
        UpperToLower = "upper_to_lower",
        Truncate = "truncate",
        RegexReplace = "regex_replace",
        CharacterTypes = "character_types",
        FirstCharacterTypes = "first_character_types",
        UniqueNumberSuffix = "unique_number_suffix",
    }
}

/// The length to which `truncate` cuts, without `max_length`.
const DEFAULT_MAX_LENGTH: usize = 128;

keys! {
    KEYS;
    /// What is done to each name.
    RULE: Rule = Key::new("rule").required();
    /// The longest name. Unset, `truncate` takes 128.
    MAX_LENGTH: Option<usize> = Key::new("max_length").range(0, i32::MAX as i64);
    /// A Java regular expression.
    MATCH: Text = Key::new("match");
    /// What takes the place of a match, or of a character that does not pass.
    REPLACE: Text = Key::new("replace");
    /// What goes before a first character that does not pass.
    PREFIX: Text = Key::new("prefix");
    /// Any of `a-z`, `A-Z` and `0-9`.
    PASS_TYPES: List = Key::new("pass_types");
    /// Further characters that pass.
    PASS_CHARACTERS: Text = Key::new("pass_characters").default("");
    /// What goes between a name and its number.
    DELIMITER: Text = Key::new("delimiter").default("_");
    /// A number's width.
    DIGITS: Option<usize> = Key::new("digits").range(0, 20);
    /// The number that the first of several equal names would have.
    OFFSET: u64 = Key::new("offset").range(0, i32::MAX as i64).default("1");
}

pub fn apply(rule: &Section<'_>, names: &mut [String]) {
    rule.declare(KEYS);
    let mut each = |change: &dyn Fn(&str) -> String| {
        for name in names.iter_mut() {
            *name = change(name);
        }
    };
    let replacement = rule.verbatim(&REPLACE);
    let max_length = rule.get_if_set(&MAX_LENGTH);
    let Some(kind) = rule.try_get(&RULE) else { return };
    match kind {
        Rule::LowerToUpper => each(&str::to_uppercase),
        Rule::UpperToLower => each(&str::to_lowercase),
        Rule::Truncate => each(&|name| name.chars().take(max_length.unwrap_or(DEFAULT_MAX_LENGTH)).collect()),
        Rule::RegexReplace => match (rule.verbatim(&MATCH), replacement) {
            (Some(pattern), Some(replacement)) => {
                if let Err((key, cause)) = replace_matches(pattern, replacement, names) {
                    rule.error(key, cause);
                }
            }
            _ => rule.error(&RULE, "it needs `match` and `replace`"),
        },
        Rule::CharacterTypes => {
            let passes = passing(rule);
            each(&|name| name.replace(|character| !passes(character), replacement.unwrap_or("_")));
        }
        Rule::FirstCharacterTypes => {
            let passes = passing(rule);
            let prefix = rule.verbatim(&PREFIX);
            if prefix.is_some() == replacement.is_some() {
                return rule.error(&RULE, "it needs exactly one of `replace` and `prefix`");
            }
            each(&|name| match (name.strip_prefix(|character| !passes(character)), prefix) {
                (None, _) => name.to_owned(),
                (Some(_), Some(prefix)) => format!("{prefix}{name}"),
                (Some(rest), None) => format!("{}{rest}", replacement.unwrap_or_default()),
            });
        }
        Rule::UniqueNumberSuffix => number_repeats(rule, max_length.unwrap_or(usize::MAX), names),
    }
}

/// An error comes with the key that is at fault.
fn replace_matches(
    pattern: &str,
    replacement: &str,
    names: &mut [String],
) -> Result<(), (&'static Key<Text>, String)> {
    let regex = JavaRegex::new(pattern).map_err(|cause| (&MATCH, cause))?;
    let replacement = Replacement::new(replacement, &regex).map_err(|cause| (&REPLACE, cause))?;
    for name in names {
        *name = regex.replace_all(name, &replacement).map_err(|cause| (&MATCH, cause))?;
    }
    Ok(())
}

fn passing<'a>(rule: &Section<'a>) -> impl Fn(char) -> bool + 'a {
    let range = |name| match name {
        "a-z" => Ok('a'..='z'),
        "A-Z" => Ok('A'..='Z'),
        "0-9" => Ok('0'..='9'),
        _ => Err(format!("`{name}` is not one of a-z, A-Z and 0-9")),
    };
    let ranges: Vec<_> = rule
        .parse(&PASS_TYPES, |_| rule.get(&PASS_TYPES).into_iter().map(range).collect())
        .unwrap_or_default();
    let others = rule.verbatim(&PASS_CHARACTERS).unwrap_or_default();
    move |character| others.contains(character) || ranges.iter().any(|range| range.contains(&character))
}

/// A name's first column keeps it. A number is skipped if it would give the name of another column.
fn number_repeats(rule: &Section<'_>, max_length: usize, names: &mut [String]) {
    let delimiter = rule.verbatim(&DELIMITER).unwrap_or_default();
    let width = rule.get_if_set(&DIGITS).unwrap_or(0);
    let original: BTreeSet<_> = names.iter().cloned().collect();
    let mut taken = BTreeSet::new();
    for name in names {
        let with = |suffix: String| {
            name.chars().take(max_length.saturating_sub(suffix.len())).chain(suffix.chars()).collect()
        };
        let numbered = (rule.get(&OFFSET) + 1..).map(|number| with(format!("{delimiter}{number:0width$}")));
        let mut choices =
            std::iter::once(with(String::new())).chain(numbered.filter(|choice| !original.contains(choice)));
        *name = choices.find(|choice: &String| taken.insert(choice.clone())).expect("the numbers do not end");
    }
}

#[cfg(test)]
mod tests {
    use culvert_config::{Config, Settings};

    use super::*;

    #[test]
    fn each_rule_renames() {
        for (settings, expected) in [
            ("rule=lower_to_upper", "A-B A-B 9_X A-B_2"),
            ("rule=truncate max_length=2", "a- a- 9_ a-"),
            ("rule=regex_replace match=(a)-(b) replace=$2_$1", "b_a b_a 9_x b_a_2"),
            (r"rule=regex_replace match=\Q-\E(?<next>\p{Lower}) replace=\$${next}", "a$b a$b 9_x a$b_2"),
            ("rule=character_types pass_types=a-z pass_characters=2", "a_b a_b __x a_b_2"),
            ("rule=first_character_types pass_types=a-z prefix=c", "a-b a-b c9_x a-b_2"),
            ("rule=unique_number_suffix", "a-b a-b_3 9_x a-b_2"),
        ] {
            let config =
                Config::new(Settings::new("", settings.split(' ').filter_map(|pair| pair.split_once('='))));
            let mut names = ["a-b", "a-b", "9_x", "a-b_2"].map(String::from);
            apply(&config.root(), &mut names);
            assert_eq!((&*names.join(" "), config.finish()), (expected, vec![]));
        }
    }
}
