use std::fmt::{self, Display, Formatter};

/// What `Double.toString` and `Float.toString` print since Java 19: the shortest digits that read
/// back as `value`, plain from 0.001 to below ten million, and otherwise as in `1.0E7`.
#[inline]
pub fn float<F: zmij::Float + Into<f64>>(value: F) -> impl Display {
    fmt::from_fn(move |f| {
        let wide: f64 = value.into();
        let mut buffer = zmij::Buffer::new();
        match wide.abs() {
            0.0 | 1e-3..1e7 => f.write_str(buffer.format_finite(value)),
            f64::INFINITY => f.write_str(if wide < 0.0 { "-Infinity" } else { "Infinity" }),
            _ if wide.is_nan() => f.write_str("NaN"),
            _ => scientific(f, buffer.format_finite(value), wide),
        }
    })
}

/// Moves the point of `shortest`, which is `value` in any layout, behind the first digit.
fn scientific(f: &mut Formatter<'_>, shortest: &str, value: f64) -> fmt::Result {
    let (mantissa, exponent) = shortest.split_once('e').unwrap_or((shortest, "0"));
    let mantissa = mantissa.trim_start_matches('-');
    let significant = mantissa.trim_matches(['0', '.']);
    if significant.len() == 1 {
        // Java always prints two digits, and picks the closest pair: `4.9E-324`, not `5.0E-324`.
        return write!(f, "{value:.1E}");
    }
    let point = mantissa.find('.').unwrap_or(mantissa.len()) as i32;
    let first = (mantissa.len() - mantissa.trim_start_matches(['0', '.']).len()) as i32;
    let exponent = exponent.parse().unwrap_or(0) + point - first - i32::from(first < point);

    let sign = if value < 0.0 { "-" } else { "" };
    let (head, tail) = significant.split_at(1);
    let (before, after) = tail.split_once('.').unwrap_or((tail, ""));
    write!(f, "{sign}{head}.{before}{after}E{exponent}")
}
