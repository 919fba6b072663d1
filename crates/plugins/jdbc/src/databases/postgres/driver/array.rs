//! From PostgreSQL's two forms of an array to cells. Each further dimension is an array of arrays.

use bumpalo::Bump;
use bumpalo::collections::{String as BumpString, Vec as BumpVec};
use bytes::Buf;

use crate::cell::Cell;

const MAX_DIMENSIONS: usize = 6;
const MALFORMED: &str = "the array is malformed";
const SHIFTED: &str =
    "the array's indexes do not start at 1, which Connect cannot hold; cast it to text in a view";

/// The count of dimensions, a flag and the elements' type; each dimension's length and first index; the elements.
pub fn from_binary<'a>(
    mut bytes: &'a [u8],
    bump: &'a Bump,
    element: impl Fn(&'a [u8]) -> Result<Cell<'a>, &'static str>,
) -> Result<Cell<'a>, &'static str> {
    let number = |bytes: &mut &[u8]| bytes.try_get_i32().map_err(|_| MALFORMED);
    let dimensions = number(&mut bytes)?;
    let _ = number(&mut bytes)?;
    let _ = number(&mut bytes)?;
    let mut lengths = BumpVec::new_in(bump);
    for _ in 0..dimensions {
        lengths
            .push(usize::try_from(number(&mut bytes)?).ok().filter(|&length| length > 0).ok_or(MALFORMED)?);
        if number(&mut bytes)? != 1 {
            return Err(SHIFTED);
        }
    }
    let mut cells = BumpVec::new_in(bump);
    while !bytes.is_empty() {
        cells.push(match usize::try_from(number(&mut bytes)?) {
            Ok(length) => element(bytes.split_off(..length).ok_or(MALFORMED)?)?,
            Err(_) => Cell::Null,
        });
    }
    let mut cells = cells.into_bump_slice();
    for &length in lengths.iter().skip(1).rev() {
        cells = bump.alloc_slice_fill_iter(cells.chunks(length).map(Cell::Array));
    }
    Ok(Cell::Array(cells))
}

/// An array as the server writes it, such as `{a,"b c",NULL}`. The elements stay text.
pub fn from_text<'a>(mut text: &'a str, delimiter: char, bump: &'a Bump) -> Result<Cell<'a>, &'static str> {
    if text.starts_with('[') {
        return Err(SHIFTED);
    }
    item(&mut text, delimiter, 0, bump).filter(|cell| matches!(cell, Cell::Array(_))).ok_or(MALFORMED)
}

/// Takes an array or an element from the start of `rest`.
fn item<'a>(rest: &mut &'a str, delimiter: char, depth: usize, bump: &'a Bump) -> Option<Cell<'a>> {
    if let Some(inside) = rest.strip_prefix('{').filter(|_| depth < MAX_DIMENSIONS) {
        *rest = inside;
        let mut cells = BumpVec::new_in(bump);
        while !rest.starts_with('}') {
            if !cells.is_empty() {
                *rest = rest.strip_prefix(delimiter)?;
            }
            cells.push(item(rest, delimiter, depth + 1, bump)?);
        }
        *rest = &rest[1..];
        return Some(Cell::Array(cells.into_bump_slice()));
    }
    if let Some(inside) = rest.strip_prefix('"') {
        let mut text = BumpString::new_in(bump);
        let mut characters = inside.chars();
        loop {
            match characters.next()? {
                '"' => break,
                '\\' => text.push(characters.next()?),
                character => text.push(character),
            }
        }
        *rest = characters.as_str();
        return Some(Cell::Text(text.into_bump_str()));
    }
    let (word, after) = rest.split_at(rest.find([delimiter, '}'])?);
    *rest = after;
    Some(if word == "NULL" { Cell::Null } else { Cell::Text(word) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_nulls_and_dimensions_are_read_from_text() {
        let bump = Bump::new();
        let rows = [[Cell::Text("a"), Cell::Null], [Cell::Text("NULL"), Cell::Text("\"{,\\")]];
        let expected = Cell::Array(&[Cell::Array(&rows[0]), Cell::Array(&rows[1])]);
        assert_eq!(from_text(r#"{{a,NULL},{"NULL","\"{,\\"}}"#, ',', &bump), Ok(expected));
        assert_eq!(from_text("{}", ',', &bump), Ok(Cell::Array(&[])));
        assert_eq!(from_text("[0:0]={a}", ',', &bump), Err(SHIFTED));
        assert_eq!(from_text("{a", ',', &bump), Err(MALFORMED));
    }
}
