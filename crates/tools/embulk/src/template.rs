//! Liquid, as Embulk sets it up: `env` holds the environment, and `include 'dir/x'` reads `dir/_x.yml.liquid`.

use std::path::Path;
use std::sync::LazyLock;

use culvert_config::read_text;
use liquid::model::Value;
use liquid::partials::{InMemorySource, LazyCompiler};
use liquid::{Object, ParserBuilder};
use regex::Regex;

const MAX_DEPTH: usize = 16;

static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"\benv(?:\.|\[['"])([\w-]+)"#).expect("a valid pattern"));
static INCLUDE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"\{%-?\s*include\s+['"]([^'"]+)"#).expect("a valid pattern"));

pub fn render(text: &str, folder: &Path) -> Result<String, String> {
    let mut needs = Needs::default();
    needs.gather(text, folder, 0)?;
    let parser = ParserBuilder::with_stdlib().partials(LazyCompiler::new(needs.partials)).build();
    let globals = liquid::object!({ "env": needs.environment });
    parser.and_then(|parser| parser.parse(text)?.render(&globals)).map_err(|error| {
        // The lines with a bar quote the template, which may hold a password.
        let text = error.to_string();
        let lines: Vec<_> =
            text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.contains('|')).collect();
        lines.join(" ")
    })
}

/// The `liquid` crate refuses a variable that it has not been given, where Ruby's takes it for nil.
#[derive(Default)]
struct Needs {
    environment: Object,
    partials: InMemorySource,
}

impl Needs {
    fn gather(&mut self, text: &str, folder: &Path, depth: usize) -> Result<(), String> {
        for (_, [name]) in VARIABLE.captures_iter(text).map(|found| found.extract()) {
            self.environment
                .insert(name.to_owned().into(), std::env::var(name).map_or(Value::Nil, Value::scalar));
        }
        for (_, [name]) in INCLUDE.captures_iter(text).map(|found| found.extract()) {
            let (parent, stem) = name.rsplit_once('/').unwrap_or(("", name));
            let path = folder.join(parent).join(format!("_{stem}.yml.liquid"));
            if depth == MAX_DEPTH {
                return Err(format!("{} includes itself", path.display()));
            }
            let partial =
                read_text(&path).map_err(|error| format!("cannot include {}: {error}", path.display()))?;
            self.gather(&partial, folder, depth + 1)?;
            self.partials.add(name, partial);
        }
        Ok(())
    }
}
