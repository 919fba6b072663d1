//! Reads scalars out of text, without changing what they say.

/// The truth that a usual spelling stands for, in any case and between any blanks.
pub fn parse_boolean(text: &str) -> Option<bool> {
    let is_among = |words: [&str; 6]| words.iter().any(|word| word.eq_ignore_ascii_case(text.trim_ascii()));
    if is_among(["true", "t", "yes", "y", "on", "1"]) {
        return Some(true);
    }
    is_among(["false", "f", "no", "n", "off", "0"]).then_some(false)
}

/// Whether `float`, which was parsed from `text`, is printed as the same number. It is not if it has lost digits, or
/// is out of range.
pub fn is_same_number<F: zmij::Float + Into<f64>>(float: F, text: &str) -> bool {
    if !float.into().is_finite() {
        return false;
    }
    let mut buffer = zmij::Buffer::new();
    let printed = buffer.format_finite(float);
    printed == text || significant_digits(printed).eq(significant_digits(text))
}

fn significant_digits(number: &str) -> impl Iterator<Item = u8> {
    let mantissa = number.split(['e', 'E']).next().unwrap_or(number);
    mantissa.trim_matches(['-', '0', '.']).bytes().filter(u8::is_ascii_digit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_usual_words_are_booleans() {
        assert_eq!(["TRUE", " t", "Yes", "1"].map(parse_boolean), [Some(true); 4]);
        assert_eq!(["false", "N", "off ", "0"].map(parse_boolean), [Some(false); 4]);
        assert_eq!(["", "2", "truly", "null"].map(parse_boolean), [None; 4]);
    }

    #[test]
    fn a_double_is_the_same_number_unless_it_loses_digits() {
        let is_kept = |text: &str| is_same_number(text.parse::<f64>().unwrap(), text);
        assert_eq!(["1.50", "0.30000000000000004", "-1e30", "0.000"].map(is_kept), [true; 4]);
        assert_eq!(["1234567890123456.7", "0.10000000000000001", "1e400", "1e-400"].map(is_kept), [false; 4]);
    }
}
