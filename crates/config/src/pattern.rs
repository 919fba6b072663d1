use fancy_regex::Regex;

/// A pattern that must match all of a name, as with Java's `Matcher.matches`.
pub fn whole_match(pattern: &str) -> Result<Regex, String> {
    // It is compiled bare first, so that a message points into the text that was written.
    let compiled = Regex::new(pattern).and_then(|_| Regex::new(&format!("^(?:{pattern})$")));
    compiled.map_err(|error| error.to_string())
}
