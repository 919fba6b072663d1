//! JDBC's URLs. Any part of one may be a password that was not escaped, so no error repeats the text.

use std::collections::BTreeMap;
use std::time::Duration;

use percent_encoding::percent_decode_str;

/// A parameter that is not understood is an error if its name has one of these.
const SECURITY_WORDS: [&str; 8] = ["ssl", "tls", "cert", "gss", "kerberos", "jaas", "auth", "channelbinding"];

pub struct Url {
    pub scheme: String,
    /// Between the scheme and the parameters.
    pub location: String,
    /// What has been taken otherwise than Java's driver takes it.
    pub warnings: Vec<String>,
    /// The parameters that have not been taken yet.
    parameters: BTreeMap<String, String>,
}

/// The location of a database that has a server.
pub struct Address {
    pub hosts: Vec<(String, u16)>,
    pub database: Option<String>,
}

impl Url {
    /// The URL's own parameters beat the `defaults`.
    pub fn parse(text: &str, defaults: &[(&str, &str)]) -> Result<Self, String> {
        let (scheme, rest) = split_scheme(text)?;
        let (location, query) = rest.split_once('?').unwrap_or((rest, ""));
        let mut parameters: BTreeMap<_, _> =
            defaults.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect();
        for parameter in query.split('&').filter(|parameter| !parameter.is_empty()) {
            let (name, value) = match parameter.split_once('=') {
                Some(pair) => pair,
                None if parameter == "ssl" => (parameter, "true"),
                None => return Err("a parameter has no `=`; write `&` in a password as `%26`".to_owned()),
            };
            if !name.to_lowercase().contains("password") && value.to_lowercase().contains("password=") {
                return Err("a parameter's value runs into a password; put `&` between parameters".to_owned());
            }
            parameters.insert(name.to_owned(), decode(&value.replace('+', " ")));
        }
        Ok(Self {
            scheme: scheme.to_owned(),
            location: location.to_owned(),
            warnings: Vec::new(),
            parameters,
        })
    }

    /// Reads `//user:password@host:port,host:port/database`, and turns the credentials into parameters.
    pub fn address(&mut self, default_port: u16) -> Result<Address, String> {
        let malformed =
            "the URL does not go on as //host:port/database; escape `/`, `?` and `@` in a password";
        let (authority, database) = match self.location.strip_prefix("//") {
            Some(rest) => rest.split_once('/').unwrap_or((rest, "")),
            None => ("", &*self.location),
        };
        if database.contains(['@', '/', ';']) || self.parameters.keys().any(|name| name.contains('@')) {
            return Err(malformed.to_owned());
        }
        if database.contains('=') {
            return Err("the database's name runs into a parameter; put `?` before the first one".to_owned());
        }
        let (credentials, hosts) = authority.rsplit_once('@').unwrap_or(("", authority));
        let host = |text: &str| {
            let (name, port) = match text.rsplit_once(':').filter(|_| !text.ends_with(']')) {
                Some((name, port)) => (name, port.parse().ok()?),
                None => (text, default_port),
            };
            let name = if name.is_empty() { "localhost" } else { name };
            let is_legal = |character: char| character.is_alphanumeric() || ".-_[:]".contains(character);
            name.chars().all(is_legal).then(|| (name.trim_matches(['[', ']']).to_owned(), port))
        };
        let address = Address {
            hosts: hosts.split(',').map(host).collect::<Option<_>>().ok_or(malformed)?,
            database: Some(decode(database)).filter(|name| !name.is_empty()),
        };
        for (name, value) in ["user", "password"].into_iter().zip(credentials.splitn(2, ':')) {
            if !value.is_empty() {
                self.parameters.insert(name.to_owned(), decode(value));
            }
        }
        self.location = format!("//{hosts}/{database}");
        Ok(address)
    }

    /// What messages call the database. For one with a server, it comes after [`Self::address`].
    pub fn label(&self) -> String {
        format!("{}:{}", self.scheme, self.location)
    }

    /// A parameter that has not been taken yet.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.parameters.get(name).map(String::as_str)
    }

    pub fn take(&mut self, name: &str) -> Option<String> {
        self.parameters.remove(name).filter(|value| !value.is_empty())
    }

    /// Takes parameters that only tune Java's driver.
    pub fn discard(&mut self, names: &[&str]) {
        self.parameters.retain(|name, _| !names.contains(&&**name));
    }

    /// What `choices` gives for the parameter's value, in any case.
    pub fn choose<T: Copy>(&mut self, name: &str, choices: &[(&str, T)]) -> Result<Option<T>, String> {
        let Some(value) = self.take(name) else { return Ok(None) };
        let chosen = choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(&value));
        chosen.map(|&(_, choice)| Some(choice)).ok_or_else(|| {
            let words: Vec<_> = choices.iter().map(|(word, _)| *word).collect();
            format!("the parameter `{name}` takes one of {}", words.join(", "))
        })
    }

    /// Notes that `name` asks for TLS in a spelling that Java's driver overlooks. `proper` is the one that it knows.
    pub fn warn_of_overlooked_tls(&mut self, name: &str, proper: &str) {
        self.warnings.push(format!(
            "Java's driver overlooks this `{name}`, and would also connect without TLS; Culvert does as it asks. \
             `{proper}` means the same to both"
        ));
    }

    pub fn flag(&mut self, name: &str) -> Result<Option<bool>, String> {
        self.choose(name, &[("true", true), ("false", false), ("yes", true), ("no", false)])
    }

    /// A parameter that counts `unit`s, and for which 0 means no limit.
    pub fn timeout(&mut self, name: &str, unit: Duration, default: u32) -> Result<Option<Duration>, String> {
        let count = self.take(name).map_or(Ok(default), |value| value.parse());
        let count = count.map_err(|_| format!("the parameter `{name}` takes a whole number"))?;
        Ok((count > 0).then(|| unit * count))
    }

    /// The names of the parameters that nothing has taken, unless one of them is about security.
    pub fn unused_parameters(&self) -> Result<Vec<&str>, String> {
        let is_about_security =
            |name: &&String| SECURITY_WORDS.iter().any(|word| name.to_lowercase().contains(word));
        match self.parameters.keys().find(is_about_security) {
            Some(name) => {
                Err(format!("the parameter `{name}` is not supported; the manual lists those that are"))
            }
            None => Ok(self.parameters.keys().map(String::as_str).collect()),
        }
    }
}

/// What follows `jdbc:` up to the next colon, and the rest.
pub fn split_scheme(url: &str) -> Result<(&str, &str), &'static str> {
    let is_in_scheme = |character: char| character.is_ascii_alphanumeric() || "-_".contains(character);
    let parts = url.strip_prefix("jdbc:").and_then(|rest| rest.split_once(':'));
    parts
        .filter(|(scheme, _)| scheme.chars().all(is_in_scheme))
        .ok_or("this is not a URL such as jdbc:postgresql://host/database")
}

fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_leave_the_label() {
        let text = "jdbc:mysql://ann:s%40cret@db1,[::1]:3307/shop?a=b+c%26&x=1";
        let mut url = Url::parse(text, &[("user", "bob"), ("x", "2"), ("y", "3")]).unwrap();
        let address = url.address(3306).unwrap();
        assert_eq!(address.hosts, [("db1".to_owned(), 3306), ("::1".to_owned(), 3307)]);
        assert_eq!(url.label(), "mysql://db1,[::1]:3307/shop");
        let values = ["user", "password", "a", "x"].map(|name| url.take(name).unwrap());
        assert_eq!(values, ["ann", "s@cret", "b c&", "1"]);
        assert_eq!(url.unused_parameters().unwrap(), ["y"]);
    }

    #[test]
    fn no_error_repeats_a_password() {
        for text in [
            "jdbc:mysql://ann:12/secret@db/shop",
            "jdbc:mysql://ann:12?secret@db/shop?a=b",
            "jdbc:mysql://ann:secret/shop",
            "jdbc:mysql://db/shop?password=a&secret",
            "jdbc:mysql://db/shop;password=secret",
            "jdbc:mysql://db;password=secret",
            "jdbc:mysql://db/shop&password=secret",
            "jdbc:mysql://db/shop connection.password=secret",
            "jdbc:mysql://db/shop?user=ann?password=secret",
            "jdbc:mysql://db/shop?user=ann;Password=secret",
            "jdbc:mysql://(host=db,password=secret)/shop",
            "mysql://ann:secret@db/shop",
        ] {
            let error = Url::parse(text, &[]).and_then(|mut url| url.address(1)).err().expect(text);
            assert!(!error.contains("secret"), "{error}");
        }
    }
}
