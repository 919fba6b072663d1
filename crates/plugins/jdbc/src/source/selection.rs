//! Which tables, views or query a connector reads.

use std::collections::BTreeMap;
use std::fmt;

use culvert_config::key_type::List;
use culvert_config::{ExposeSecret, Key, SecretString, Section};
use culvert_java::{WholeMatch, whole_match};
use serde_json::{Value as Json, json};

use super::{keys, views};
use crate::connection_config::{Database, PROCESS_ZONE};
use crate::databases::{Connection, Dialect, QUERY_ALIAS, Table, TableFilter, TableName};
use crate::error::{DatabaseError, Result};
use crate::escapes;

/// One thing that is polled.
#[derive(Clone, PartialEq)]
pub struct Subject {
    pub kind: SubjectKind,
    /// What its topic and its schema are named after. A query has none.
    pub name: Option<String>,
    pub qualified_name: String,
    /// What follows `FROM`.
    pub from: String,
    /// What the rest of a query calls that.
    pub alias: String,
    /// Each key that its offset may be stored under, in the order in which they are tried.
    pub known_as: Vec<Json>,
    /// The key for an offset that is stored under none of them.
    pub partition: Json,
}

#[derive(Clone, PartialEq)]
pub enum SubjectKind {
    Table(TableName),
    InlineView,
    Query(String),
}

pub struct Selection {
    query: Option<SecretString>,
    /// The name and the definition of each.
    views: Vec<(String, String)>,
    /// `None` takes every table.
    whitelist: Option<Vec<String>>,
    blacklist: Vec<String>,
    include: Vec<WholeMatch>,
    exclude: Vec<WholeMatch>,
    catalog: Option<WholeMatch>,
    schema: Option<WholeMatch>,
    filter: TableFilter,
    qualifies_offsets: bool,
    /// The fork knows only the older kind of key, which the others read too.
    is_fork: bool,
}

impl Selection {
    pub fn read(file: &Section<'_>) -> Self {
        let exclusive =
            [keys::QUERY.info(), keys::WHITELIST.info(), keys::BLACKLIST.info(), keys::INCLUDE.info()];
        if let [first, second, ..] =
            exclusive.into_iter().filter(|key| file.is_given(key)).collect::<Vec<_>>()[..]
        {
            file.error(second, format_args!("excludes `{}`; remove one", first.name));
        }
        let owned = |key: &Key<List>| file.get(key).into_iter().map(str::to_owned).collect::<Vec<_>>();
        let patterns =
            |key: &Key<List>| file.parse(key, |_| file.get(key).into_iter().map(whole_match).collect());
        let mut whitelist = file.given(&keys::WHITELIST).map(|_| owned(&keys::WHITELIST));
        Self {
            query: file
                .get(&keys::QUERY)
                .map(|query| query.expose_secret().trim_end_matches([';', ' ', '\n']).into()),
            views: take_views(file, whitelist.as_mut().unwrap_or(&mut Vec::new())),
            whitelist,
            blacklist: owned(&keys::BLACKLIST),
            include: patterns(&keys::INCLUDE).unwrap_or_default(),
            exclude: patterns(&keys::EXCLUDE).unwrap_or_default(),
            catalog: file.given(&keys::CATALOG).and_then(|_| file.parse(&keys::CATALOG, like)),
            schema: file.given(&keys::SCHEMA).and_then(|_| file.parse(&keys::SCHEMA, like)),
            filter: TableFilter {
                catalog: file.given(&keys::CATALOG).filter(|name| !name.contains('%')).map(str::to_owned),
                schema: file.given(&keys::SCHEMA).map(str::to_owned),
                types: owned(&keys::TYPES),
            },
            qualifies_offsets: file.get(&keys::QUALIFY),
            is_fork: file.is_set(&keys::VIEWS)
                || file.is_set(&keys::VIEW_TAG)
                || file.get(&crate::keys::ZONE) == Some(PROCESS_ZONE),
        }
    }

    pub fn is_query(&self) -> bool {
        self.query.is_some()
    }

    /// The user's query as it goes to the database, which a report must not show.
    pub fn secret_query(&self, dialect: &dyn Dialect) -> Option<String> {
        self.query.as_ref().map(|query| escapes::expand(query.expose_secret(), dialect))
    }

    /// What there is to read now, and a warning for what is missing.
    pub fn discover(
        &self,
        database: &Database,
        db: &mut dyn Connection,
    ) -> Result<(Vec<Subject>, Vec<String>)> {
        let dialect = database.dialect();
        if let Some(query) = self.secret_query(dialect) {
            return Ok((vec![Subject::query(&query, dialect)], Vec::new()));
        }
        let mut tables = dialect.tables(db, &self.filter)?;
        let only_catalog = database.driver.only_catalog().filter(|_| self.catalog.is_none());
        tables.retain(|table| {
            only_catalog.is_none_or(|only| table.name.catalog.as_deref() == Some(only))
                && self.takes(table, dialect)
        });
        let is_missing = |entry: &&String| !tables.iter().any(|table| is_called(&table.name, entry, dialect));
        let check = "check its spelling, `table.types`, `schema.pattern` and the user's privileges";
        let missing = self.whitelist.iter().flatten().filter(is_missing);
        let mut warnings: Vec<_> =
            missing.map(|entry| format!("there is no table `{entry}`; {check}")).collect();

        let mut subjects: Vec<_> = self
            .views
            .iter()
            .map(|(name, sql)| Subject::view(name, &escapes::expand(sql, dialect), dialect))
            .collect();
        subjects.extend(one_of_each_name(&tables)?.into_iter().map(|table| self.subject(table, dialect)));
        if subjects.is_empty() && warnings.is_empty() {
            warnings
                .push("no table matches; check the lists, the patterns and the user's privileges".to_owned());
        }
        Ok((subjects, warnings))
    }

    fn takes(&self, Table { name, kind, .. }: &Table, dialect: &dyn Dialect) -> bool {
        let matches = |pattern: &WholeMatch, text: &str| pattern.matches(text);
        let within = |pattern: &Option<WholeMatch>, part: Option<&String>| {
            pattern.as_ref().zip(part).is_none_or(|(pattern, part)| matches(pattern, part))
        };
        let listed = |list: &[String]| list.iter().any(|entry| is_called(name, entry, dialect));
        let any = |patterns: &[WholeMatch]| {
            patterns.iter().any(|pattern| matches(pattern, &dialect.full_name(name)))
        };
        self.filter.types.iter().any(|wanted| wanted.eq_ignore_ascii_case(kind))
            && within(&self.catalog, name.catalog.as_ref())
            && within(&self.schema, name.schema.as_ref().or(name.catalog.as_ref()))
            && self.whitelist.as_deref().is_none_or(listed)
            && (self.include.is_empty() || any(&self.include))
            && !listed(&self.blacklist)
            && !any(&self.exclude)
    }

    /// Which spelling Java has stored depends on its connector and its driver.
    fn subject(&self, table: &TableName, dialect: &dyn Dialect) -> Subject {
        let mut spellings = [dialect.full_name(table), table.with_all_parts(), table.name.clone()];
        if !self.qualifies_offsets {
            spellings.reverse();
        }
        let mut known_as: Vec<_> =
            spellings.iter().map(|name| json!({"protocol": "1", "table": name})).collect();
        let older = json!({"table": table.name});
        let partition = if self.is_fork { older.clone() } else { known_as[0].clone() };
        known_as.push(older);
        Subject {
            kind: SubjectKind::Table(table.clone()),
            name: Some(table.name.clone()),
            qualified_name: dialect.full_name(table),
            from: dialect.qualify(table),
            alias: dialect.qualify(table),
            known_as,
            partition,
        }
    }
}

impl Subject {
    fn query(query: &str, dialect: &dyn Dialect) -> Self {
        Self {
            kind: SubjectKind::Query(query.to_owned()),
            name: None,
            qualified_name: String::new(),
            from: dialect.query_as_table(query),
            alias: QUERY_ALIAS.to_owned(),
            known_as: vec![json!({"query": "query"})],
            partition: json!({"query": "query"}),
        }
    }

    fn view(name: &str, definition: &str, dialect: &dyn Dialect) -> Self {
        Self {
            kind: SubjectKind::InlineView,
            name: Some(name.to_owned()),
            qualified_name: name.to_owned(),
            from: dialect.view_as_table(definition, name),
            alias: dialect.quote(name),
            known_as: vec![json!({"table": name})],
            partition: json!({"table": name}),
        }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            SubjectKind::Table(_) => write!(f, "table {}", self.qualified_name),
            SubjectKind::InlineView => write!(f, "inline view {}", self.qualified_name),
            SubjectKind::Query(_) => f.write_str("the query"),
        }
    }
}

/// Without definitions the tag means nothing, since a real table may have it too.
fn take_views(file: &Section<'_>, whitelist: &mut Vec<String>) -> Vec<(String, String)> {
    let Some(definitions) = file.parse(&keys::VIEWS, views::definitions).filter(|all| !all.is_empty()) else {
        return Vec::new();
    };
    let tag = file.get(&keys::VIEW_TAG).unwrap_or_default();
    let names: Vec<_> = whitelist.extract_if(.., |entry| entry.starts_with(tag)).collect();
    let counts = format!(
        "there are {} definition(s), and `table.whitelist` has {} name(s) that start with `{tag}`",
        definitions.len(),
        names.len(),
    );
    if names.is_empty() {
        file.warn(&keys::VIEWS, format_args!("ignored, since {counts}"));
    } else if names.len() != definitions.len() {
        file.error(&keys::VIEWS, counts);
    }
    names.into_iter().zip(definitions).collect()
}

/// A `LIKE` pattern, whose escape is the backslash.
fn like(pattern: &str) -> Result<WholeMatch, String> {
    let mut regex = String::new();
    let mut characters = pattern.chars();
    while let Some(character) = characters.next() {
        match character {
            '%' => regex.push_str(".*"),
            '_' => regex.push('.'),
            '\\' => regex.push_str(&fancy_regex::escape(&characters.next().unwrap_or('\\').to_string())),
            _ => regex.push_str(&fancy_regex::escape(&character.to_string())),
        }
    }
    whole_match(&regex)
}

fn is_called(table: &TableName, entry: &str, dialect: &dyn Dialect) -> bool {
    table.name == entry
        || [table.to_string(), table.with_all_parts(), dialect.qualify(table)]
            .iter()
            .any(|spelling| spelling == entry)
}

/// Two tables of one bare name would share a topic.
fn one_of_each_name(tables: &[Table]) -> Result<Vec<&TableName>> {
    let mut by_name: BTreeMap<_, Vec<&Table>> = BTreeMap::new();
    for table in tables {
        by_name.entry(&table.name.name).or_default().push(table);
    }
    let mut chosen = Vec::new();
    for namesakes in by_name.into_values() {
        let preferred = namesakes.iter().find(|table| table.is_preferred);
        match (&namesakes[..], preferred) {
            ([table], _) | (_, Some(table)) => chosen.push(&table.name),
            _ => {
                return Err(DatabaseError::Config(format!(
                    "the tables {} and {} would share a topic; qualify the name, or set `schema.pattern`",
                    namesakes[0].name, namesakes[1].name,
                )));
            }
        }
    }
    Ok(chosen)
}
