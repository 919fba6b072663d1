//! The spelling of a pattern: runs of letters, other characters, and quotes.

/// A pattern as it is spelt. What its letters mean is up to the dialect.
pub struct Pattern {
    /// The pattern's literals and fields, in order.
    pub items: Vec<Item>,
    /// Whether the pattern ends within quotes, which Java refuses.
    pub has_open_quote: bool,
}

/// One part of a [`Pattern`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Item {
    /// A character that stands for itself.
    Literal(char),
    /// A run of one letter.
    Field {
        /// An ASCII letter.
        letter: char,
        /// The length of the run.
        width: usize,
    },
}

impl Pattern {
    /// Letters between single quotes are literals, and `''` is an apostrophe.
    pub fn read(text: &str) -> Self {
        let mut items = Vec::new();
        let mut is_quoted = false;
        let mut rest = text.chars().peekable();
        while let Some(character) = rest.next() {
            match character {
                '\'' if rest.next_if_eq(&'\'').is_some() => items.push(Item::Literal('\'')),
                '\'' => is_quoted = !is_quoted,
                letter if letter.is_ascii_alphabetic() && !is_quoted => {
                    let mut width = 1;
                    while rest.next_if_eq(&letter).is_some() {
                        width += 1;
                    }
                    items.push(Item::Field { letter, width });
                }
                literal => items.push(Item::Literal(literal)),
            }
        }
        Self { items, has_open_quote: is_quoted }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_make_letters_literal() {
        let pattern = Pattern::read("HH'h'''m");
        let hours = Item::Field { letter: 'H', width: 2 };
        let minutes = Item::Field { letter: 'm', width: 1 };
        assert_eq!(pattern.items, [hours, Item::Literal('h'), Item::Literal('\''), minutes]);
        assert!(!pattern.has_open_quote);
        assert!(Pattern::read("HH'h").has_open_quote);
    }
}
