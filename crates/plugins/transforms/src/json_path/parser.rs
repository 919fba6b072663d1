//! From the text of a path to its steps.

use std::cmp::Ordering;

use culvert_java::JavaRegex;
use culvert_record::{Arena, Value};

use super::condition::{Condition, Operand};
use super::{JsonPath, Step};
use crate::scalar::Number;

/// How deep conditions and lists may nest.
const MAX_DEPTH: usize = 64;
/// What ends a name that follows a dot within a condition.
const AFTER_NAME: &str = ".[]()=!<>&|~,";

/// The first `$` may be left out.
pub(super) fn path(text: &str) -> Result<JsonPath, String> {
    let rooted = text.strip_prefix(['$', '@']).map_or_else(|| format!(".{text}"), str::to_owned);
    let mut parser = Parser { rest: &rooted, depth: 0 };
    let steps = parser.steps()?;
    if parser.rest.trim().is_empty() { Ok(JsonPath(steps)) } else { Err(parser.expected("`.` or `[`")) }
}

struct Parser<'t> {
    rest: &'t str,
    depth: usize,
}

impl<'t> Parser<'t> {
    fn steps(&mut self) -> Result<Vec<Step>, String> {
        let mut steps = Vec::new();
        while self.rest.starts_with(['.', '[']) {
            if self.rest.starts_with("..") {
                return Err("a search with `..` is not supported; spell the path out".to_owned());
            }
            steps.push(if self.eat("[") || self.eat(".[") {
                let step = self.nested(Self::bracketed_step)?;
                self.expect("]")?;
                step
            } else if self.eat(".*") {
                Step::Every
            } else {
                self.expect(".")?;
                self.dotted_step()?
            });
        }
        Ok(steps)
    }

    fn dotted_step(&mut self) -> Result<Step, String> {
        let name = self.take_until(|next| next.is_whitespace() || AFTER_NAME.contains(next));
        if self.rest.starts_with('(') {
            return Err(format!("functions such as `{name}()` are not supported"));
        }
        if name.is_empty() { Err(self.expected("a name")) } else { Ok(Step::Member(name.to_owned())) }
    }

    fn bracketed_step(&mut self) -> Result<Step, String> {
        if self.eat("*") {
            return Ok(Step::Every);
        }
        if self.eat("?") {
            self.expect("(")?;
            let condition = self.alternatives()?;
            self.expect(")")?;
            return Ok(Step::Filter(condition));
        }
        if let Some(name) = self.quoted()? {
            return Ok(Step::Member(name));
        }
        let index = self.take_until(|next| !matches!(next, '0'..='9' | '-'));
        index.parse().map(Step::Element).map_err(|_| self.expected("a name in quotes, an index, `*` or `?(`"))
    }

    fn alternatives(&mut self) -> Result<Condition, String> {
        let conjunction = |parser: &mut Self| parser.separated("&&", Self::term).map(Condition::All);
        self.separated("||", conjunction).map(Condition::Any)
    }

    fn term(&mut self) -> Result<Condition, String> {
        if self.eat("!") {
            return self.nested(Self::term).map(not);
        }
        if self.eat("(") {
            let condition = self.nested(Self::alternatives)?;
            self.expect(")")?;
            return Ok(condition);
        }
        let left = self.operand()?;
        // Each comes before those that it starts with.
        let operators = ["==", "!=", "<=", ">=", "<", ">", "=~", "in", "nin", "IN", "NIN"];
        Ok(match operators.into_iter().find(|operator| self.eat(operator)) {
            Some("==") => Condition::Equals(left, self.operand()?),
            Some("!=") => not(Condition::Equals(left, self.operand()?)),
            Some("<=") => Condition::Orders(left, Ordering::is_le, self.operand()?),
            Some(">=") => Condition::Orders(left, Ordering::is_ge, self.operand()?),
            Some("<") => Condition::Orders(left, Ordering::is_lt, self.operand()?),
            Some(">") => Condition::Orders(left, Ordering::is_gt, self.operand()?),
            Some("=~") => Condition::Matches(left, Box::new(self.regex()?)),
            Some("in" | "IN") => Condition::IsIn(left, self.operand()?),
            Some(_) => not(Condition::IsIn(left, self.operand()?)),
            None if self.rest.starts_with([')', '&', '|']) && !matches!(left, Operand::Literal(_)) => {
                Condition::Exists(left)
            }
            None => return Err(self.expected("`==`, `!=`, `<`, `<=`, `>`, `>=`, `=~`, `in` or `nin`")),
        })
    }

    fn operand(&mut self) -> Result<Operand, String> {
        let operand = if self.eat("@") {
            Operand::Relative
        } else if self.eat("$") {
            Operand::Absolute
        } else {
            return Ok(Operand::Literal(self.literal(&Arena::default())?.into()));
        };
        let steps = self.steps()?;
        if !steps.iter().all(Step::is_definite) {
            return Err("a filter or `*` within a condition is not supported".to_owned());
        }
        Ok(operand(steps))
    }

    fn literal<'a>(&mut self, arena: &'a Arena) -> Result<Value<'a>, String> {
        if let Some(text) = self.quoted()? {
            return Ok(Value::String(arena.alloc_str(&text)));
        }
        if self.eat("[") {
            if self.eat("]") {
                return Ok(Value::Array(&[]));
            }
            let items = self.nested(|parser| parser.separated(",", |parser| parser.literal(arena)))?;
            self.expect("]")?;
            return Ok(Value::Array(arena.alloc_slice_copy(&items)));
        }
        let word = self.take_until(|next| !next.is_alphanumeric() && !matches!(next, '.' | '-' | '+'));
        match (word, Number::parse(word)) {
            ("null", _) => Ok(Value::Null),
            ("true" | "false", _) => Ok(Value::Boolean(word == "true")),
            (_, Some(Number::Integer(number))) => Ok(Value::Int64(number)),
            (_, Some(Number::Real(number))) => Ok(Value::Float64(number)),
            ("", None) => Err(self.expected("a value")),
            (_, None) => Err(format!("`{word}` is no value; put text in quotes")),
        }
    }

    /// `/pattern/flags`.
    fn regex(&mut self) -> Result<JavaRegex, String> {
        self.expect("/")?;
        let pattern = self.escaped_until('/')?;
        match self.take_until(|next| !next.is_ascii_alphabetic()) {
            "" => JavaRegex::new(pattern),
            flags => JavaRegex::new(&format!("(?{flags}){pattern}")),
        }
    }

    /// The text in single or double quotes that comes next, if any does.
    fn quoted(&mut self) -> Result<Option<String>, String> {
        let quote = match (self.eat("'"), self.rest.starts_with('"')) {
            (true, _) => '\'',
            (false, true) => self.expect("\"").map(|()| '"')?,
            (false, false) => return Ok(None),
        };
        let (mut text, mut characters) = (String::new(), self.escaped_until(quote)?.chars());
        while let Some(character) = characters.next() {
            text.push(match character {
                '\\' => match characters.next() {
                    Some(own @ ('\\' | '\'' | '"' | '/')) => own,
                    Some('n') => '\n',
                    Some('t') => '\t',
                    _ => return Err(r"a backslash goes before a quote, a slash, `\`, `n` or `t`".to_owned()),
                },
                _ => character,
            });
        }
        Ok(Some(text))
    }

    /// The text up to the first `end` that no backslash protects. It steps over that too.
    fn escaped_until(&mut self, end: char) -> Result<&'t str, String> {
        let mut is_protected = false;
        let text = self.take_until(|next| {
            let is_end = next == end && !is_protected;
            is_protected = next == '\\' && !is_protected;
            is_end
        });
        self.rest = self.rest.strip_prefix(end).ok_or_else(|| format!("a `{end}` is not closed"))?;
        Ok(text)
    }

    fn separated<T>(
        &mut self,
        separator: &str,
        mut item: impl FnMut(&mut Self) -> Result<T, String>,
    ) -> Result<Vec<T>, String> {
        let mut items = vec![item(self)?];
        while self.eat(separator) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T, String>) -> Result<T, String> {
        if self.depth == MAX_DEPTH {
            return Err(format!("it nests deeper than {MAX_DEPTH} levels"));
        }
        self.depth += 1;
        let found = read(self)?;
        self.depth -= 1;
        Ok(found)
    }

    fn take_until(&mut self, is_end: impl FnMut(char) -> bool) -> &'t str {
        let taken;
        (taken, self.rest) = self.rest.split_at(self.rest.find(is_end).unwrap_or(self.rest.len()));
        taken
    }

    /// Steps over white space, and over `text` if that comes next.
    fn eat(&mut self, text: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, text: &str) -> Result<(), String> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    fn expected(&self, what: &str) -> String {
        match self.rest {
            "" => format!("expected {what}, but the path ends"),
            rest => format!("expected {what} at `{rest:.24}`"),
        }
    }
}

fn not(condition: Condition) -> Condition {
    Condition::Not(Box::new(condition))
}
