//! Refuses the constructs that both dialects know, and that Java runs differently or not at all.

use fancy_regex::Expr;

/// Refuses what would match other texts than in Java. The parser has bounded the depth of `expr`.
pub(super) fn check_matching(expr: &Expr) -> Result<(), &'static str> {
    // A back reference makes the match depend on what was captured.
    check(expr, expr.has_descendant(|inner| matches!(inner, Expr::Backref { .. })))
}

/// Refuses what would match or capture other texts than in Java.
pub(super) fn check_capturing(expr: &Expr) -> Result<(), &'static str> {
    check(expr, true)
}

fn check(expr: &Expr, needs_captures: bool) -> Result<(), &'static str> {
    match expr {
        Expr::Repeat { lo, hi, .. } if lo > hi => Err("a count runs backwards; put the smaller number first"),
        // Engines disagree on whether a last, empty turn counts.
        Expr::Repeat { child, hi: 2.., .. } if needs_captures && can_be_empty(child) => {
            Err("a repeated group must match at least one character; write `(a+)*` or `(a*)` for `(a*)*`")
        }
        // Java makes each turn atomic, and not only the whole.
        Expr::AtomicGroup(inner) if matches!(&**inner, Expr::Repeat { child, hi: 2.., .. } if !child.is_leaf_node()) => {
            Err("a possessive repeat of a group is not supported; write `(ab)+` for `(ab)++`")
        }
        // Java keeps what these captured on a path that it later gave up.
        Expr::AtomicGroup(_) | Expr::LookAround(..)
            if needs_captures && expr.has_descendant(|inner| matches!(inner, Expr::Group(_))) =>
        {
            Err(
                "capturing within an atomic group or a look-around is not supported; write `(?:` for `(` there",
            )
        }
        // An atomic group keeps its first match, so the turns that lead to that one matter.
        Expr::AtomicGroup(inner) => check(inner, true),
        _ => expr.children_iter().try_for_each(|child| check(child, needs_captures)),
    }
}

fn can_be_empty(expr: &Expr) -> bool {
    match expr {
        Expr::Any { .. } | Expr::Literal { .. } | Expr::Delegate { .. } => false,
        Expr::Repeat { lo: 0, .. } | Expr::LookAround(..) => true,
        Expr::Alt(branches) => branches.iter().any(can_be_empty),
        _ => expr.children_iter().all(can_be_empty),
    }
}
