//! Looks up the names of months, weekdays and zones in the files of `tables`.
//!
//! A table has a row on each line, tabs between its cells, and `|` between the words of a cell. A look-up scans
//! the table, so it belongs where a pattern is compiled.

const LANGUAGES: &str = include_str!("tables/languages.tsv");
const OTHER_LANGUAGES: &str = include_str!("tables/other_languages.txt");
const ZONE_LINKS: &str = include_str!("tables/zone_links.tsv");
const ZONE_NAMES: &str = include_str!("tables/zone_names.tsv");

/// The code of the names that Java falls back on.
const NO_LANGUAGE: &str = "*";

/// A set of names. The order is that of the columns of `languages.tsv`.
#[derive(Clone, Copy)]
pub(super) enum NameSet {
    ShortMonths = 1,
    Months,
    ShortWeekdays,
    Weekdays,
    HalvesOfDay,
    Eras,
}

/// What Java makes of a locale whose whole text it takes as a language code.
pub(super) struct Language {
    code: String,
}

impl Language {
    pub fn new(locale: &str) -> Self {
        let code = locale.to_ascii_lowercase();
        let is_known = find_row(LANGUAGES, 0, &code).is_some()
            || rows(OTHER_LANGUAGES).flat_map(str::split_whitespace).any(|other| other == code);
        Self { code: if is_known { code } else { NO_LANGUAGE.to_owned() } }
    }

    /// Whether the locale is no language, as `en-US` is not. Its full names are then the short English ones.
    pub fn is_fallback(&self) -> bool {
        self.code == NO_LANGUAGE
    }

    /// The names in calendar order, from January, Monday, AM or BC. None if the table lacks the language.
    pub fn names(&self, set: NameSet) -> Option<Vec<&'static str>> {
        let row = find_row(LANGUAGES, 0, &self.code)?;
        Some(words(row, set as usize).collect())
    }

    /// Whether [`Self::zone_names`] is right for this language.
    pub fn has_zone_names(&self) -> bool {
        self.is_fallback() || self.code == "en"
    }

    /// The names of the zone with this canonical id, in winter and in summer. None if Java has no names for it.
    pub fn zone_names(&self, id: &str, is_full: bool) -> Option<[&'static str; 2]> {
        let row = find_row(ZONE_NAMES, 0, id)?;
        let column = if self.is_fallback() { 2 } else { 1 };
        let mut names = words(row, column).skip(if is_full { 2 } else { 0 });
        Some([names.next()?, names.next()?])
    }
}

/// The id of the zone that `id` is a link to, or else `id`.
pub(super) fn canonical_zone_id(id: &str) -> &str {
    find_row(ZONE_LINKS, 1, id).and_then(|row| words(row, 0).next()).unwrap_or(id)
}

fn rows(table: &'static str) -> impl Iterator<Item = &'static str> {
    table.lines().filter(|line| !line.starts_with('#'))
}

fn find_row(table: &'static str, column: usize, wanted: &str) -> Option<&'static str> {
    rows(table).find(|row| words(row, column).any(|word| word == wanted))
}

fn words(row: &'static str, column: usize) -> impl Iterator<Item = &'static str> {
    row.split('\t').nth(column).unwrap_or_default().split('|')
}
