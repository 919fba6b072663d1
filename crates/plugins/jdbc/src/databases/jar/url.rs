//! A URL that goes to a driver unread. Each vendor has its own grammar, so only what is surely no secret is shown.

use std::sync::LazyLock;

use culvert_config::{ExposeSecret, SecretString};
use fancy_regex::Regex;

const HIDDEN: &str = "[hidden]";
/// A parameter or a property whose name has one of these holds a secret.
const SECRET_WORDS: &str = "(?i)pass|pwd|secret|token|credential|key$";
/// To hide a shorter part of a secret would garble a message.
const MIN_PART_LENGTH: usize = 3;

/// Each captures a secret in a URL.
static SECRETS: LazyLock<[Regex; 4]> = LazyLock::new(|| {
    let name = r"(?i)(?:pass|pwd|secret|token|credential|key\b)\w*\s*=\s*";
    [
        regex(&format!(r"{name}\{{((?:[^}}]|\}}\}})*)\}}")),
        regex(&format!(r"{name}([^;&)]+)")),
        regex(r#"(?s)^jdbc:(?:[\w-]+:)*oracle:\w+:[^/@]*/"?(.+?)"?@[^@]*$"#),
        regex(r"(?s)//[^/:@;?]*:([^=]+)@"),
    ]
});

/// The scheme; any credentials; and hosts with a port and a database, which no further `@` may follow.
static LOCATION: LazyLock<Regex> = LazyLock::new(|| {
    let host = r"(?:[\w.\\-]+|\[[\w:.]+\])(?::\d+)?";
    let login = r"(?:[^;?=]*@)?(?:\w+:(?=//))?(?://)?";
    regex(&format!(
        r"(?s)^jdbc:((?:[\w-]+:){{1,2}}){login}({host}(?:,{host})*(?:/[\w.$-]+|(?<=\d):[\w$]+)?)(?:$|[;?:/](?:[^@]*$|[^@=]*=))"
    ))
});

/// The schemes of databases in this process, with a path.
static FILE: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^jdbc:((?:h2|hsqldb|derby):(?:file:)?(?!//)[\w./~-]+)(?:;|$)"));

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

pub struct JarUrl {
    text: SecretString,
    /// What messages call the database.
    pub label: String,
    /// The longest come first, since one may hold another.
    secrets: Vec<SecretString>,
}

impl JarUrl {
    pub fn new(text: &str, properties: &[(String, SecretString)]) -> Self {
        let is_secret = regex(SECRET_WORDS);
        let mut secrets = Vec::new();
        for (name, value) in properties {
            if is_secret.is_match(name).unwrap_or(true) {
                secrets.push(value.expose_secret());
            }
        }
        for pattern in &*SECRETS {
            let found = pattern.captures_iter(text).flatten();
            secrets.extend(found.filter_map(|groups| Some(groups.get(1)?.as_str())));
        }
        secrets.retain(|secret| !secret.is_empty());
        let mut secrets: Vec<String> = secrets.into_iter().flat_map(forms_in_messages).collect();
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        Self { text: text.into(), label: label(text), secrets: secrets.into_iter().map(Into::into).collect() }
    }

    pub fn text(&self) -> &SecretString {
        &self.text
    }

    /// Whether it goes on from `jdbc:` with `scheme` and a colon.
    pub fn has_scheme(&self, scheme: &str) -> bool {
        self.text.expose_secret().starts_with(&format!("jdbc:{scheme}:"))
    }

    pub fn has_parameter(&self, name: &str) -> bool {
        self.text.expose_secret().to_lowercase().contains(&format!("{}=", name.to_lowercase()))
    }

    /// A driver's message, without the URL and its secrets.
    pub fn hide_in(&self, message: &str) -> String {
        let mut message = message.replace(self.text.expose_secret(), &format!("jdbc:{}", self.label));
        for secret in &self.secrets {
            message = message.replace(secret.expose_secret(), HIDDEN);
        }
        message
    }
}

/// A secret, and what a driver leaves of it as it escapes, doubles or decodes its special characters.
fn forms_in_messages(secret: &str) -> Vec<String> {
    let mut forms = vec![secret.to_owned()];
    let plain_parts = secret.split(|c: char| !c.is_ascii_alphanumeric());
    forms.extend(plain_parts.filter(|part| part.len() >= MIN_PART_LENGTH).map(str::to_owned));
    // Java's URL decoder quotes the two characters after a stray percent sign.
    let escapes = secret.split('%').skip(1).filter_map(|rest| rest.get(..2));
    forms.extend(escapes.map(|digits| format!("\"{digits}\"")));
    forms
}

/// The scheme, with the location if that can be told from the credentials.
fn label(url: &str) -> String {
    if let Ok(Some(groups)) = FILE.captures(url) {
        return groups[1].to_owned();
    }
    let scheme = url.split(':').nth(1).unwrap_or_default();
    // In Oracle's URLs, all before the `@` is a login.
    let may_be_login = url.contains("oracle:") && !url.split('=').next().unwrap_or_default().contains('@');
    match LOCATION.captures(url) {
        Ok(Some(groups)) if !may_be_login => format!("{}//{}", &groups[1], &groups[2]),
        _ => scheme.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_has_the_location_of_each_form() {
        for (url, expected) in [
            ("oracle:thin:@db:1521:ORCL", "oracle:thin://db:1521:ORCL"),
            ("oracle:thin:ann/secret@//db:1521/shop.example", "oracle:thin://db:1521/shop.example"),
            ("oracle:thin:@tcps://db:2484/shop?wallet_location=/w", "oracle:thin://db:2484/shop"),
            ("oracle:thin:@shop_high?TNS_ADMIN=/w", "oracle:thin://shop_high"),
            ("oracle:thin:@(DESCRIPTION=(ADDRESS=(HOST=db)))", "oracle"),
            (r"sqlserver://db\one:1433;user=ann@db;password=secret", r"sqlserver://db\one:1433"),
            ("jtds:sqlserver://db/shop;password=secret", "jtds:sqlserver://db/shop"),
            ("h2:/data/shop;PASSWORD=secret", "h2:/data/shop"),
            ("derby://db:1527/shop", "derby://db:1527/shop"),
            ("db2://db:50000/shop:password=secret;", "db2://db:50000/shop"),
            ("vertica://ann:secret@[::1]:5433/shop", "vertica://[::1]:5433/shop"),
        ] {
            assert_eq!(label(&format!("jdbc:{url}")), expected);
        }
    }

    #[test]
    fn a_password_that_a_driver_has_escaped_is_hidden_too() {
        for (password, quoted) in [
            (r#"sec"ret"#, r#"sec""ret"#),
            (r"sec\ret", r"sec\\ret"),
            ("sec\u{e9}ret", r"sec\00e9ret"),
            ("sec%ret", r#""re""#),
        ] {
            let shown = JarUrl::new(&format!("jdbc:h2:shop;PASSWORD={password}"), &[]).hide_in(quoted);
            assert!(!shown.contains("sec") && !shown.contains("re"), "{shown}");
        }
    }

    #[test]
    fn no_part_of_a_password_is_in_a_label_or_a_message() {
        for (url, password) in [
            ("oracle:thin:ann/sec;ret@db:1521:x", "sec;ret"),
            ("oracle:thin:ann/sec=ret@db:1521:x", "sec=ret"),
            ("oracle:thin:ann/\"sec@ret\"@//db/x", "sec@ret"),
            ("oracle:thin:ann/\"sec@ret=\"@//db/x", "sec@ret="),
            ("oracle:thin:@db/x?password=sec@ret", "sec@ret"),
            ("sqlserver://db;Password={sec;ret}", "sec;ret"),
            ("sqlserver://db;keyStoreSecret=sec@ret;a=b", "sec@ret"),
            ("sqlserver://;serverName=db;accessToken=secret", "secret"),
            ("teradata://db/USER=ann,PASSWORD=secret", "secret"),
            ("awsathena://Region=r;AwsSecretKey=secret", "secret"),
            ("databricks://db:443/x;UID=token;PWD=secret", "secret"),
            ("vertica://ann:sec/ret@db/x", "sec/ret"),
        ] {
            let url = JarUrl::new(&format!("jdbc:{url}"), &[]);
            let shown = url.hide_in(&format!("{}: {} has {password}", url.label, url.text.expose_secret()));
            assert!(!shown.contains("sec") && !shown.contains("ret"), "{shown}");
        }
    }
}
