//! JSON's grammar, as leniently as Java reads it.

use std::fmt::Display;

use bumpalo::collections::Vec as BumpVec;
use culvert_error::Error;
use culvert_record::{Arena, Value};

use crate::MAX_DEPTH;
use crate::number::{MISSING_DIGIT, Number};
use crate::string;

/// A place in a JSON text. A copy of it is a bookmark.
#[derive(Clone)]
pub(crate) struct Scanner<'a> {
    text: &'a str,
    at: usize,
    /// How many arrays and objects are open.
    pub depth: usize,
    pub arena: &'a Arena,
    /// Whether it has failed at one of its limits, and not at a fault in the text.
    pub is_over_limit: bool,
}

/// The start of a value. Arrays and objects are still to be read; the others have been.
#[derive(Clone, Copy)]
pub(crate) enum Token<'a> {
    Null,
    Boolean(bool),
    Number(Number<'a>),
    /// A [`Value::String`] or [`Value::Utf16`].
    String(Value<'a>),
    Array,
    Object,
}

#[derive(Clone, Copy)]
enum Container {
    Array,
    Object,
}

impl Container {
    #[inline(always)]
    fn closer(self) -> &'static str {
        match self {
            Self::Array => "]",
            Self::Object => "}",
        }
    }
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str, arena: &'a Arena) -> Self {
        Self { text, at: 0, depth: 0, arena, is_over_limit: false }
    }

    /// Skips whitespace, and shows the next byte.
    #[inline(always)]
    pub fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.text.as_bytes().get(self.at)? {
                b' ' | b'\t' | b'\n' | b'\r' => self.at += 1,
                byte => return Some(byte),
            }
        }
    }

    /// Steps over `text`, if that comes next.
    #[inline(always)]
    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.rest().starts_with(text.as_bytes()) || {
            self.peek();
            self.rest().starts_with(text.as_bytes())
        };
        if found {
            self.at += text.len();
        }
        found
    }

    #[inline(always)]
    pub fn token(&mut self) -> Result<Token<'a>, Error> {
        match self.peek() {
            Some(b'"') => {
                self.at += 1;
                self.string().map(Token::String)
            }
            Some(b'-' | b'0'..=b'9') => self.number().map(Token::Number),
            Some(b'[') => Ok(Token::Array),
            Some(b'{') => Ok(Token::Object),
            Some(b'n') => self.word("null", Token::Null),
            Some(b't') => self.word("true", Token::Boolean(true)),
            Some(b'f') => self.word("false", Token::Boolean(false)),
            _ => Err(self.expected("a value")),
        }
    }

    /// After [`Token::Array`], has `element` read each element.
    #[inline(always)]
    pub fn elements(&mut self, element: impl FnMut(&mut Self) -> Result<(), Error>) -> Result<(), Error> {
        self.sequence(Container::Array, element)
    }

    /// After [`Token::Object`], has `member` read the value under each name.
    #[inline(always)]
    pub fn members(
        &mut self,
        mut member: impl FnMut(&mut Self, Value<'a>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.sequence(Container::Object, |scanner| {
            let name = scanner.name()?;
            member(scanner, name)
        })
    }

    /// Steps over so many bytes, which the caller has found to be whole tokens.
    #[inline(always)]
    pub fn advance(&mut self, bytes: usize) {
        self.at += bytes;
    }

    /// Steps over a whole value, and returns its token.
    pub fn skip(&mut self) -> Result<Token<'a>, Error> {
        let token = self.token()?;
        self.finish(token).map(|()| token)
    }

    /// Steps over what remains of the value that starts with `token`.
    ///
    /// It does not recurse, and so takes any depth. A stored row has its value within levels of its own.
    pub fn finish(&mut self, mut token: Token<'a>) -> Result<(), Error> {
        let mut open = BumpVec::new_in(self.arena);
        loop {
            match token {
                Token::Array if self.open(Container::Array) => open.push(Container::Array),
                Token::Object if self.open(Container::Object) => open.push(Container::Object),
                _ => {
                    while let Some(&container) = open.last()
                        && !self.eat(",")
                    {
                        self.close(container)?;
                        open.pop();
                    }
                }
            }
            match open.last() {
                None => return Ok(()),
                Some(Container::Array) => {}
                Some(Container::Object) => _ = self.name()?,
            }
            token = self.token()?;
        }
    }

    /// Steps over a whole value, and returns its text.
    pub fn source(&mut self) -> Result<&'a str, Error> {
        self.peek();
        let start = self.at;
        self.skip()?;
        Ok(&self.text[start..self.at])
    }

    /// Makes sure that only white space is left.
    pub fn end(&mut self) -> Result<(), Error> {
        self.peek().map_or(Ok(()), |_| Err(self.expected("nothing after the value")))
    }

    /// The text that is still to be read.
    #[inline(always)]
    pub fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    #[inline(always)]
    fn sequence(
        &mut self,
        container: Container,
        mut item: impl FnMut(&mut Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if self.depth == MAX_DEPTH {
            self.is_over_limit = true;
            return Err(self.refuse(format_args!("it nests deeper than {MAX_DEPTH} levels")));
        }
        if !self.open(container) {
            return Ok(());
        }
        loop {
            item(self)?;
            if !self.eat(",") {
                return self.close(container);
            }
        }
    }

    /// Steps over the opening bracket, and says whether items follow. If none do, it steps over the closing one too.
    #[inline(always)]
    fn open(&mut self, container: Container) -> bool {
        self.at += 1;
        if self.eat(container.closer()) {
            return false;
        }
        self.depth += 1;
        true
    }

    #[inline(always)]
    fn close(&mut self, container: Container) -> Result<(), Error> {
        let closer = container.closer();
        self.depth -= 1;
        if self.eat(closer) { Ok(()) } else { Err(self.expected(format_args!("`,` or `{closer}`"))) }
    }

    /// Reads a member's name, and the colon after it.
    #[inline(always)]
    fn name(&mut self) -> Result<Value<'a>, Error> {
        if !self.eat("\"") {
            return Err(self.expected("a name in double quotes"));
        }
        let name = self.string()?;
        if self.eat(":") { Ok(name) } else { Err(self.expected("`:`")) }
    }

    #[inline(always)]
    fn word(&mut self, word: &str, token: Token<'a>) -> Result<Token<'a>, Error> {
        let goes_on = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
        match self.rest().strip_prefix(word.as_bytes()) {
            Some(after) if !after.first().is_some_and(goes_on) => {
                self.at += word.len();
                Ok(token)
            }
            _ => Err(self.expected("a value")),
        }
    }

    #[inline(always)]
    fn number(&mut self) -> Result<Number<'a>, Error> {
        let (number, length) =
            Number::read(&self.text[self.at..]).map_err(|problem| self.refuse_number(problem))?;
        self.at += length;
        // `2020-01-02` is not the number 2020, although `2020 01 02` is.
        if self.depth == 0 && !matches!(self.rest(), [] | [b' ' | b'\t' | b'\n' | b'\r', ..]) {
            return Err(self.expected("the end of the number"));
        }
        Ok(number)
    }

    /// Reads what follows an opening quote.
    #[inline(always)]
    fn string(&mut self) -> Result<Value<'a>, Error> {
        let (start, end) = (self.at, self.at + string::literal_length(self.rest()));
        if self.text.as_bytes().get(end) == Some(&b'"') {
            self.at = end + 1;
            return Ok(Value::String(&self.text[start..end]));
        }
        self.escaped_string()
    }

    #[inline(never)]
    fn escaped_string(&mut self) -> Result<Value<'a>, Error> {
        let mut rest = &self.text[self.at..];
        let string = string::unescape(&mut rest, self.arena);
        self.at = self.text.len() - rest.len();
        string.map_err(|problem| self.refuse(problem))
    }

    #[cold]
    fn expected(&self, what: impl Display) -> Error {
        let found = if self.rest().is_empty() { ", but the text ends" } else { "" };
        self.refuse(format_args!("expected {what}{found}"))
    }

    #[cold]
    fn refuse_number(&mut self, problem: &str) -> Error {
        self.is_over_limit = problem != MISSING_DIGIT;
        self.refuse(problem)
    }

    #[cold]
    fn refuse(&self, problem: impl Display) -> Error {
        Error::record(format!(
            "bad JSON at byte {}: {problem}; fix the producer, or use StringConverter if the topic holds other text",
            self.at
        ))
    }
}

/// The text of a message, without a byte order mark.
pub(crate) fn text_of(bytes: &[u8]) -> Result<&str, Error> {
    if let [0, _, _, _, _, ..] = bytes {
        return Err(Error::record(
            "not JSON: it starts with a zero byte, as a schema registry's framing does; use the Avro, Protobuf \
             or JSON Schema converter that matches the producer",
        ));
    }
    let text = simdutf8::basic::from_utf8(bytes).map_err(|_| {
        Error::record(
            "not JSON: it is not valid UTF-8; if the topic holds binary data, use ByteArrayConverter",
        )
    })?;
    Ok(text.strip_prefix('\u{FEFF}').unwrap_or(text))
}
