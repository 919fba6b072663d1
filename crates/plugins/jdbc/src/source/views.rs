//! `inline.views.definitions`.

/// Splits at each comma that is outside parentheses and quotes. The fork splits at every comma without
/// a backslash before it, so its users write those, and they are removed wherever they stand.
pub fn definitions(text: &str) -> Result<Vec<String>, String> {
    let mut pieces = Vec::new();
    let mut piece = String::new();
    let mut depth = 0_isize;
    let mut quote = None;
    for character in text.chars() {
        let is_escaped = piece.ends_with('\\');
        match (character, quote) {
            (',', _) if is_escaped => piece.truncate(piece.trim_end_matches('\\').len()),
            (',', None) if depth == 0 => {
                pieces.push(std::mem::take(&mut piece));
                continue;
            }
            (_, Some(open)) if character == open => quote = None,
            ('\'' | '"' | '`', None) => quote = Some(character),
            ('(', None) => depth += 1,
            (')', None) => depth -= 1,
            _ => {}
        }
        piece.push(character);
    }
    if depth != 0 || quote.is_some() {
        return Err(format!("definition {} leaves a parenthesis or a quote unmatched", pieces.len() + 1));
    }
    pieces.push(piece);
    let pieces: Vec<_> =
        pieces.iter().map(|piece| piece.trim().to_owned()).filter(|piece| !piece.is_empty()).collect();
    match pieces.iter().position(|piece| !(piece.starts_with('(') && piece.ends_with(')'))) {
        Some(index) => Err(format!("definition {} is not in parentheses", index + 1)),
        None => Ok(pieces),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commas_inside_a_definition_need_no_escape_and_may_have_one() {
        let text = r#"(SELECT a\\, f(b, c) FROM t) , (SELECT ',)\,', 'it''s', '\d', "(" FROM u),"#;
        let expected = ["(SELECT a, f(b, c) FROM t)", r#"(SELECT ',),', 'it''s', '\d', "(" FROM u)"#];
        assert_eq!(definitions(text).unwrap(), expected);
    }

    #[test]
    fn a_faulty_definition_is_named_by_its_number() {
        assert!(definitions("(SELECT 1), SELECT 2").unwrap_err().starts_with("definition 2 is not"));
        assert!(definitions("(SELECT 1), (SELECT '2)").unwrap_err().starts_with("definition 2 leaves"));
    }
}
