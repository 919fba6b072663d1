//! JDBC's escapes in a user's query, which Java's drivers turn into the database's own SQL.

use crate::databases::Dialect;

/// `sql` with each escape that the dialect knows replaced. Strings, quoted names and comments stay as they are.
pub fn expand(sql: &str, dialect: &dyn Dialect) -> String {
    if dialect.leaves_escapes_to_driver() {
        return sql.to_owned();
    }
    let mut output = String::new();
    let mut openings = Vec::new();
    let mut rest = sql;
    while !rest.is_empty() {
        let (token, after) = rest.split_at(token_length(rest, dialect));
        rest = after;
        output += if token == "??" { dialect.question_mark() } else { token };
        if token == "{" {
            openings.push(output.len());
        } else if token == "}"
            && let Some(start) = openings.pop()
            && let Some(native) = expand_one(output[start..output.len() - 1].trim(), dialect)
        {
            output.replace_range(start - 1.., &native);
        }
    }
    output
}

/// `escape` is what stands between the braces.
fn expand_one(escape: &str, dialect: &dyn Dialect) -> Option<String> {
    let (keyword, body) = escape.split_at(escape.find(|character: char| !character.is_ascii_alphabetic())?);
    if !keyword.eq_ignore_ascii_case("fn") {
        return dialect.escape(keyword, body);
    }
    let (name, arguments) =
        body.strip_suffix(')').and_then(|call| call.split_once('(')).unwrap_or((body, ""));
    dialect.function(&name.trim().to_lowercase(), &split_arguments(arguments, dialect))
}

fn split_arguments<'a>(list: &'a str, dialect: &dyn Dialect) -> Vec<&'a str> {
    let mut arguments = Vec::new();
    let mut start = 0;
    let mut position = 0;
    let mut depth = 0;
    while position < list.len() {
        let end = position + token_length(&list[position..], dialect);
        match &list[position..end] {
            "(" | "[" => depth += 1,
            ")" | "]" => depth -= 1,
            "," if depth == 0 => arguments.push(&list[std::mem::replace(&mut start, end)..position]),
            _ => {}
        }
        position = end;
    }
    arguments.extend(Some(&list[start..]).filter(|last| !last.trim().is_empty()));
    arguments
}

/// The length of the string, quoted name, comment, word or other character that `sql` starts with.
fn token_length(sql: &str, dialect: &dyn Dialect) -> usize {
    let until =
        |start: usize, end: &str| sql[start..].find(end).map_or(sql.len(), |at| start + at + end.len());
    let is_in_word = |character: char| character.is_alphanumeric() || character == '_';
    match sql.as_bytes() {
        [b'\'', ..] => string_length(sql, 1, dialect.has_backslash_escapes()),
        [b'e' | b'E', b'\'', ..] => string_length(sql, 2, true),
        [b'"' | b'`', ..] => until(1, &sql[..1]),
        [b'-', b'-', ..] => until(2, "\n"),
        [b'/', b'*', ..] => until(2, "*/"),
        [b'?', b'?', ..] => 2,
        [b'$', ..] if sql[1..].trim_start_matches(is_in_word).starts_with('$') => {
            let tag = &sql[..until(1, "$")];
            until(tag.len(), tag)
        }
        _ if sql.starts_with(is_in_word) => {
            sql.find(|character| !is_in_word(character) && character != '$').unwrap_or(sql.len())
        }
        _ => sql.ceil_char_boundary(1),
    }
}

fn string_length(sql: &str, mut position: usize, has_backslash_escapes: bool) -> usize {
    loop {
        position += match sql.as_bytes().get(position..).unwrap_or_default() {
            [] => return sql.len(),
            [b'\'', b'\'', ..] => 2,
            [b'\'', ..] => return position + 1,
            [b'\\', ..] if has_backslash_escapes => 2,
            _ => 1,
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::databases::mysql::MYSQL;
    use crate::databases::postgres::POSTGRESQL;

    #[test]
    fn escapes_nest_and_leave_text_alone() {
        let untouched = r#"'{d ''x''} ??', "{t a}", E'\'??', $a$ ?? $a$ /* {d 1} */ -- ??"#;
        assert_eq!(expand(untouched, &*(POSTGRESQL.dialect)()), untouched);
        assert_eq!(
            expand("a ??| b AND c > {d'2021-06-01'}", &*(POSTGRESQL.dialect)()),
            "a ?| b AND c >  DATE '2021-06-01' "
        );
        assert_eq!(
            expand("{fn ucase({fn ifnull(f(a, b), ',')})}", &*(POSTGRESQL.dialect)()),
            "upper(coalesce(f(a, b), ','))"
        );
        assert_eq!(
            expand(r"'\'{d 1}' {fn now()} {escape '|'}", &*(MYSQL.dialect)()),
            r"'\'{d 1}' {fn now()}  escape '|' "
        );
    }
}
