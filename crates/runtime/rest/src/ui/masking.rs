//! A config as the page shows it, which is often on a shared screen. Whatever may be a secret is hidden.

use std::sync::LazyLock;

use culvert_config::{Jaas, KeyInfo, Kind, Settings};
use culvert_plugin::{PluginInfo, Plugins};
use culvert_worker::keys;
use regex::Regex;

const HIDDEN: &str = "[hidden]";

/// The keys under these belong to converters, transforms and clients, and so are in none of the connector's tables.
const PREFIXES: [&str; 9] = [
    "key.converter.",
    "value.converter.",
    "header.converter.",
    "transforms.",
    "predicates.",
    "topic.creation.",
    "consumer.override.",
    "producer.override.",
    "admin.override.",
];

static SECRET_KEY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)pass|pwd|secret|token|jaas|salt|user.?info|request\.header|(ssl|store|private|api).?key\b|bearer\.config",
    )
});
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\$\{[\w.-]+:[^{}]+\}$"));
/// The start of a URL. Without slashes, as in Oracle's, a login may follow the driver's name.
static SCHEME: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)^\s*jdbc:([a-z0-9:]+://|\w+:)|://"));
/// Hosts, ports and a path, which may be placeholders.
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[\w.:/,\[\]${}-]*"));
/// A secret's line that a slip has joined to another key's value.
static ASSIGNMENT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)(passw|pwd|secret|token|user\.info|[._]key)[\w.]*\s*="));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

/// Each key with its value. `own` is the connector's class, if Culvert has it.
pub(super) fn masked_config(
    written: &Settings,
    own: Option<PluginInfo>,
    plugins: &Plugins,
) -> Vec<(String, String)> {
    let mut known = [keys::CONNECTOR, keys::CONVERTERS, keys::SINK, keys::SOURCE].concat();
    known.extend(own.iter().flat_map(|info| info.keys));
    let secrets: Vec<_> =
        plugins.infos().flat_map(|info| info.keys).filter(|row| row.kind == Kind::Secret).collect();
    written.iter().map(|(key, value)| masked(key, value, &known, &secrets)).collect()
}

fn masked(key: &str, value: &str, known: &[KeyInfo], secrets: &[&KeyInfo]) -> (String, String) {
    let names = |row: &KeyInfo| [Some(row.name), row.alias].into_iter().flatten();
    let is_known = PREFIXES.iter().any(|prefix| key.starts_with(prefix))
        || known.iter().flat_map(names).any(|name| name == key);
    let is_secret = SECRET_KEY.is_match(key)
        || secrets
            .iter()
            .copied()
            .flat_map(names)
            .any(|name| key == name || key.ends_with(&format!(".{name}")));
    // A secret that was wrapped onto a line of its own is read as a key.
    if !is_known && value.trim().trim_matches('=').is_empty() {
        return (HIDDEN.to_owned(), String::new());
    }
    let shown = if value.is_empty() || PLACEHOLDER.is_match(value.trim()) {
        value.to_owned()
    } else if key.ends_with("jaas.config") {
        Jaas::parse(value).map_or_else(|_| HIDDEN.to_owned(), |jaas| format!("{} {HIDDEN}", jaas.module))
    } else if is_known && (!is_secret || (key.ends_with(".url") && SCHEME.is_match(value))) {
        without_logins(value)
    } else {
        // An unknown key may be a password's that is misspelt, or that of a class which only Java has.
        HIDDEN.to_owned()
    };
    (key.to_owned(), shown)
}

/// Keeps no more of a URL than its address, since each driver has its own names and quotes for parameters.
fn without_logins(value: &str) -> String {
    let scheme = SCHEME.find(value);
    let (head, mut rest) = value.split_at(scheme.map_or(value.len(), |scheme| scheme.end()));
    if let Some(assignment) = ASSIGNMENT.find(head) {
        return format!("{}{HIDDEN}", &head[..assignment.end()]);
    }
    let mut shown = head.to_owned();
    if scheme.is_none() {
        // A proxy's address needs no scheme.
        return head
            .rsplit_once('@')
            .filter(|(login, _)| login.contains(':'))
            .map_or(shown, |_| HIDDEN.to_owned());
    }
    if let Some((login, after)) = rest.rsplit_once('@') {
        shown.push_str(HIDDEN);
        // Either the sign is within a parameter, or a password has a `=`.
        if login.contains('=') {
            return shown;
        }
        shown.push('@');
        rest = after;
    }
    let (address, parameters) = rest.split_at(ADDRESS.find(rest).map_or(0, |address| address.end()));
    shown.push_str(address);
    if let Some(separator) = parameters.chars().next() {
        shown.push(separator);
        shown.push_str(HIDDEN);
    }
    shown
}

#[cfg(test)]
mod tests {
    use culvert_config::Key;
    use culvert_config::key_type::{Secret, Text};

    use super::*;

    fn shown(key: &str, value: &str) -> String {
        let [url, account] = ["connection.url", "account.id"].map(|name| *Key::<Secret>::new(name));
        masked(key, value, &[url, account, *Key::<Text>::new("topics")], &[&url, &account]).1
    }

    #[test]
    fn a_url_keeps_only_its_address() {
        for (url, expected) in [
            ("jdbc:postgresql://db:5432/shop", "jdbc:postgresql://db:5432/shop"),
            ("jdbc:postgresql://${env:HOST}/shop", "jdbc:postgresql://${env:HOST}/shop"),
            ("jdbc:postgresql://db/shop?user=a&password=hush", "jdbc:postgresql://db/shop?[hidden]"),
            ("jdbc:postgresql://db/shop?password=x@hush", "jdbc:postgresql://[hidden]"),
            ("jdbc:mysql://me:hu/sh?@x@db/shop?ssl=true", "jdbc:mysql://[hidden]@db/shop?[hidden]"),
            ("jdbc:mysql://(host=db,password=hush)/shop", "jdbc:mysql://([hidden]"),
            ("jdbc:sqlserver://db;password={hu;sh}", "jdbc:sqlserver://db;[hidden]"),
            ("jdbc:db2://db:50000/shop:pwd=hush;", "jdbc:db2://db:50000/shop:pwd=[hidden]"),
            ("jdbc:oracle:thin:me/hush@//db:1521/shop", "jdbc:oracle:[hidden]@//db:1521/shop"),
            ("jdbc:oracle:thin:me/hush@tcps://db/shop", "jdbc:oracle:[hidden]@tcps://db/shop"),
            ("https://a:hush@one,https://b:hush@two", "https://[hidden]@two"),
            ("me:hush@proxy:3128", "[hidden]"),
        ] {
            assert_eq!(shown("connection.url", url), expected);
            assert_eq!(shown("value.converter.schema.registry.url", url), expected);
        }
    }

    #[test]
    fn a_value_is_shown_only_if_its_key_is_known_to_be_harmless() {
        for (key, value, expected) in [
            ("topics", "a,b", "a,b"),
            ("topics", "aconnection.password=hush", "aconnection.password=[hidden]"),
            ("account.id", "hush", HIDDEN),
            ("account.id", "${file:/etc/secrets:id}", "${file:/etc/secrets:id}"),
            ("account.id", "${env:HALF}hush", HIDDEN),
            ("account.id", "hush://hush", HIDDEN),
            ("connection.url", "hush", HIDDEN),
            ("connection.pasword", "hush", HIDDEN),
            ("value.converter.account.id", "hush", HIDDEN),
            ("value.converter.request.header.Authorization", "hush", HIDDEN),
            ("consumer.override.max.poll.records", "7", "7"),
            ("consumer.override.ssl.keystore.key", "hush", HIDDEN),
            ("consumer.override.ssl.key.pem", "hush", HIDDEN),
            ("consumer.override.sasl.jaas.config", "a.B required user=\"me\" pin='hush';", "a.B [hidden]"),
            ("consumer.override.sasl.jaas.config", "hush", HIDDEN),
        ] {
            assert_eq!(shown(key, value), expected, "{key}");
        }
    }

    #[test]
    fn a_secret_that_was_read_as_a_key_is_hidden() {
        assert_eq!(masked("aHVzaA", "=", &[], &[]), (HIDDEN.to_owned(), String::new()));
    }
}
