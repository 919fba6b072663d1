//! Rewrites a Java pattern for `fancy_regex`, and refuses what that would read differently.
//!
//! Names have one line, so the two dialects' ideas of line ends don't matter. `\w`, `\d`, `\s` and `(?i)` always
//! cover Unicode, as they do under Java's flag `U`.

use std::fmt::Write;
use std::str::Chars;

const POSIX_CLASSES: [&str; 13] = [
    "Alnum", "Alpha", "ASCII", "Blank", "Cntrl", "Digit", "Graph", "Lower", "Print", "Punct", "Space",
    "Upper", "XDigit",
];
/// The first letters of Unicode's general categories, such as `L` and `Lu`.
const CATEGORY_INITIALS: [char; 7] = ['L', 'M', 'N', 'P', 'S', 'Z', 'C'];
/// After `Is`, these mean the same in both dialects.
const SCRIPTS: [&str; 11] = [
    "Alphabetic",
    "Arabic",
    "Cyrillic",
    "Greek",
    "Han",
    "Hangul",
    "Hebrew",
    "Hiragana",
    "Katakana",
    "Latin",
    "Thai",
];
const HORIZONTAL_SPACE: &str = r"\t\p{Zs}\x{180e}";
/// Classes nest, so this bounds the recursion.
const MAX_CLASSES: usize = 1000;

pub(super) fn translate(pattern: &str) -> Result<String, String> {
    if pattern.matches('[').count() > MAX_CLASSES {
        return Err(format!("the pattern has over {MAX_CLASSES} classes; shorten it"));
    }
    let mut translator = Translator { rest: pattern.chars(), out: String::new(), has_comments: false };
    translator.has_comments = translator.eat("(?x)");
    while let Some(character) = translator.next_character() {
        match character {
            '\\' => drop(translator.escape(false)?),
            '[' => translator.class()?,
            '(' => translator.group()?,
            '{' => translator.count()?,
            _ => translator.out.push(character),
        }
    }
    Ok(translator.out)
}

struct Translator<'p> {
    rest: Chars<'p>,
    out: String,
    /// Whether white space and `#` comments are ignored.
    has_comments: bool,
}

impl<'p> Translator<'p> {
    fn next_character(&mut self) -> Option<char> {
        loop {
            match self.rest.next()? {
                '#' if self.has_comments => _ = self.until('\n')?,
                ' ' | '\t'..='\r' if self.has_comments => {}
                character => return Some(character),
            }
        }
    }

    /// Translates what follows a backslash, and says whether it was a literal.
    fn escape(&mut self, in_class: bool) -> Result<bool, String> {
        match self.rest.next().ok_or("a backslash has nothing after it")? {
            'Q' => {
                let text = self.rest.as_str();
                let (quoted, rest) = text.split_once(r"\E").unwrap_or((text, ""));
                self.rest = rest.chars();
                for character in quoted.chars() {
                    self.literal(character);
                }
            }
            'x' if self.eat("{") => {
                let digits = self.until('}').ok_or(r"a `\x{` is not closed")?;
                self.out.extend([r"\x{", digits, "}"]);
            }
            'a' => self.literal('\x07'),
            'e' => self.literal('\x1b'),
            letter @ ('h' | 'H') => {
                self.out.extend([if letter == 'H' { "[^" } else { "[" }, HORIZONTAL_SPACE, "]"]);
                return Ok(false);
            }
            letter @ ('t' | 'n' | 'r' | 'f' | 'x' | 'u') => {
                let digits = match letter {
                    'x' => 2,
                    'u' => 4,
                    _ => 0,
                };
                self.out.extend(['\\', letter].into_iter().chain(self.rest.by_ref().take(digits)));
            }
            letter @ ('p' | 'P') => return self.property(letter == 'P').map(|()| false),
            letter @ ('d' | 'D' | 's' | 'S' | 'w' | 'W') => {
                self.out.extend(['\\', letter]);
                return Ok(false);
            }
            letter @ ('A' | 'b' | 'B' | 'k' | 'z' | '1'..='9') if !in_class => {
                self.out.extend(['\\', letter])
            }
            'Z' if !in_class => self.out.push_str(r"\z"),
            other if other.is_ascii_alphanumeric() => return Err(unsupported(&format!("\\{other}"))),
            other => self.literal(other),
        }
        Ok(true)
    }

    fn property(&mut self, negated: bool) -> Result<(), String> {
        let name = if self.eat("{") { self.until('}') } else { self.letter() };
        let name = name.ok_or(r"`\p` needs a name in braces, as in `\p{Alpha}`")?;
        let bare = name.strip_prefix("Is").unwrap_or(name);
        let is_category = |name: &str| name.len() <= 2 && name.starts_with(CATEGORY_INITIALS);
        let class = match name {
            _ if POSIX_CLASSES.contains(&name) => format!("[:{}:]", name.to_lowercase()),
            _ if is_category(bare) || name != bare && SCRIPTS.contains(&bare) => format!(r"\p{{{bare}}}"),
            _ => return Err(unsupported(&format!(r"\p{{{name}}}"))),
        };
        self.out.extend([if negated { "[^" } else { "[" }, &class, "]"]);
        Ok(())
    }

    /// In Java, a `-` that cannot make a range is a literal, and so are `--`, `~~` and `[:`.
    fn class(&mut self) -> Result<(), String> {
        let opening = if self.eat("^") { "[^" } else { "[" };
        self.out.push_str(opening);
        let mut is_empty = true;
        let mut after_literal = false;
        let mut in_range = false;
        loop {
            let character = self.next_character().ok_or("a `[` is not closed")?;
            let starts_range =
                character == '-' && after_literal && !self.rest.as_str().starts_with([']', '[']);
            let mut is_literal = false;
            match character {
                ']' if !is_empty => {
                    self.out.push(']');
                    return Ok(());
                }
                '-' if starts_range => self.out.push('-'),
                '[' => self.class()?,
                '&' if self.eat("&") => self.out.push_str("&&"),
                '\\' => is_literal = self.escape(true)?,
                // No escape would keep `[:alpha:]` from naming a class, but a second colon does.
                ':' if is_empty => {
                    self.out.push_str("::");
                    is_literal = true;
                }
                _ => {
                    self.literal(character);
                    is_literal = true;
                }
            }
            is_empty = false;
            after_literal = is_literal && !in_range;
            in_range = starts_range;
        }
    }

    fn group(&mut self) -> Result<(), String> {
        self.out.push('(');
        let Some(kind) = self.rest.as_str().strip_prefix('?') else { return Ok(()) };
        let after_flags = kind.trim_start_matches(['i', 'm', 's', 'u', 'U', '-']);
        if let Some(name) = kind.strip_prefix('<').filter(|name| !name.starts_with(['=', '!'])) {
            let is_name = name.starts_with(|first: char| first.is_ascii_alphabetic())
                && name
                    .trim_start_matches(|character: char| character.is_ascii_alphanumeric())
                    .starts_with('>');
            return is_name
                .then_some(())
                .ok_or("a group's name is a letter, then letters or digits".to_owned());
        }
        if kind.starts_with(['=', '!', '<', '>']) {
            return Ok(());
        }
        if after_flags.starts_with([':', ')']) {
            // Unicode is always on, and `fancy_regex` has another meaning for `U`.
            let flags = kind[..kind.len() - after_flags.len()].replace(['u', 'U'], "");
            let flags = flags.trim_end_matches('-');
            self.out.extend(["?", flags]);
            if flags.is_empty() && after_flags.starts_with(')') {
                self.out.push(':');
            }
            self.rest = after_flags.chars();
            return Ok(());
        }
        Err(unsupported(&format!("(?{:.1}", after_flags)))
    }

    /// Java refuses a brace that starts no count, where `fancy_regex` would take it for text.
    fn count(&mut self) -> Result<(), String> {
        let count = self.until('}').filter(|count| {
            let (min, max) = count.split_once(',').unwrap_or((count, ""));
            !min.is_empty() && min.bytes().chain(max.bytes()).all(|byte| byte.is_ascii_digit())
        });
        let count = count.ok_or(r"a `{` needs a count, as in `{2,5}`; write `\{` for the brace itself")?;
        self.out.extend(["{", count, "}"]);
        Ok(())
    }

    fn literal(&mut self, character: char) {
        write!(self.out, r"\x{{{:x}}}", u32::from(character)).expect("a String takes every write");
    }

    fn eat(&mut self, text: &str) -> bool {
        let Some(rest) = self.rest.as_str().strip_prefix(text) else { return false };
        self.rest = rest.chars();
        true
    }

    fn letter(&mut self) -> Option<&'p str> {
        let (letter, rest) = self.rest.as_str().split_at_checked(1)?;
        self.rest = rest.chars();
        Some(letter)
    }

    fn until(&mut self, end: char) -> Option<&'p str> {
        let (taken, rest) = self.rest.as_str().split_once(end)?;
        self.rest = rest.chars();
        Some(taken)
    }
}

fn unsupported(construct: &str) -> String {
    format!("`{construct}` is not supported; use plain characters, classes, groups or look-arounds")
}
