//! The value of `sasl.jaas.config`, or an entry of a JAAS file. It holds passwords, so no error repeats any of it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

const FORM: &str = "write it as: some.LoginModule required name=\"value\" other=\"value\";";
const FLAGS: [&str; 4] = ["required", "requisite", "sufficient", "optional"];

/// One login module with its options.
#[derive(Clone)]
pub struct Jaas {
    /// The module's class.
    pub module: String,
    /// The options, without their quotes and escapes.
    pub options: BTreeMap<String, String>,
}

impl Jaas {
    /// Reads `module flag name=value …;`. The semicolon may be missing.
    pub fn parse(mut text: &str) -> Result<Self, String> {
        let rest = &mut text;
        let (module, flag) = (token(rest)?, token(rest)?);
        if !FLAGS.contains(&&*flag.to_lowercase()) {
            return Err(format!("`required` is missing after the class; {FORM}"));
        }
        let mut options = BTreeMap::new();
        while !matches!(rest.trim(), "" | ";") {
            let name = token(rest)?;
            let lacks_value =
                || format!("option {} has no value, or one that needs quotes; {FORM}", options.len() + 1);
            *rest = rest.trim_start().strip_prefix('=').ok_or_else(lacks_value)?;
            options.insert(name, token(rest)?);
        }
        Ok(Self { module, options })
    }

    /// Reads the entry `name { … };` of a JAAS file, which must have one module.
    pub fn from_file(text: &str, name: &str) -> Result<Self, String> {
        static QUOTED_OR_COMMENT: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"("(?:\\.|[^"\\])*")|//.*|(?s:/\*.*?\*/)"#).expect("a valid pattern")
        });
        let text = QUOTED_OR_COMMENT.replace_all(text, "$1");
        let entry = format!(r#"\b{}\s*\{{((?:"(?:\\.|[^"\\])*"|[^"}}])*)\}}"#, regex::escape(name));
        let entry = Regex::new(&entry).expect("a valid pattern").captures(&text);
        Self::parse(&entry.ok_or_else(|| format!("it has no entry `{name} {{ … }};`"))?[1])
    }

    /// An option that is not empty.
    pub fn option(&self, name: &str) -> Option<&str> {
        self.options.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }
}

fn token(rest: &mut &str) -> Result<String, String> {
    *rest = rest.trim_start();
    let mut characters = rest.chars();
    let Some(quote @ ('"' | '\'')) = characters.next() else {
        let end =
            rest.find(|next: char| next.is_whitespace() || matches!(next, '=' | ';')).unwrap_or(rest.len());
        let (word, after) = rest.split_at(end);
        *rest = after;
        return if word.is_empty() {
            Err(format!("a part is missing or extra; {FORM}"))
        } else {
            Ok(word.to_owned())
        };
    };
    let mut text = String::new();
    loop {
        match characters.next().ok_or_else(|| format!("a quote is not closed; {FORM}"))? {
            '\\' => text.extend(characters.next().map(unescape)),
            character if character == quote => break,
            character => text.push(character),
        }
    }
    *rest = characters.as_str();
    Ok(text)
}

fn unescape(letter: char) -> char {
    match letter {
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_may_be_bare_or_in_either_quotes() {
        let jaas = Jaas::parse("a.B REQUIRED\n  user = me password=\"x\\\" y=;\\\\\" realm='é' ;").unwrap();
        assert_eq!(jaas.module, "a.B");
        let values = ["user", "password", "realm"].map(|name| jaas.option(name).unwrap());
        assert_eq!(values, ["me", "x\" y=;\\", "é"]);
    }

    #[test]
    fn an_entry_is_found_among_others_and_comments() {
        let text = "KafkaClient { a.B required p=\"}\"; };\n// Own { no.X required; };\nOwn {\r\n /* } */ c.D required\r\n file=\"//x/*y\";\n};";
        let jaas = Jaas::from_file(text, "Own").unwrap();
        assert_eq!((&*jaas.module, jaas.option("file")), ("c.D", Some("//x/*y")));
        assert!(Jaas::from_file(text, "Client").err().unwrap().contains("no entry"));
    }

    #[test]
    fn no_error_repeats_the_text() {
        for text in
            ["", "a.B p=hush;", "a.B required p=\"hush", "a.B required p=two hush;", "a.B required; hush"]
        {
            assert!(!Jaas::parse(text).err().unwrap().contains("hush"), "{text}");
        }
    }
}
