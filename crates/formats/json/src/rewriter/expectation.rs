//! Keeps a template for as long as it pays.

use super::template::Template;
use crate::scanner::Scanner;

/// A misfit wastes about twice what a fit saves.
const DOUBT_OF_A_MISFIT: usize = 2;
const MAX_DOUBT: usize = 16;
/// How many objects take the general way after a template has failed. Objects of ever new shapes then cost little more.
const PAUSE_OBJECTS: usize = 512;

#[derive(Default)]
pub(super) enum Expectation {
    /// The next object becomes the template.
    #[default]
    Open,
    Held {
        template: Template,
        doubt: usize,
    },
    Paused {
        objects_left: usize,
    },
}

impl Expectation {
    pub const PAUSED: Self = Self::Paused { objects_left: PAUSE_OBJECTS };

    /// The template to try on the object that `scanner` is at.
    #[inline(always)]
    pub fn template(&mut self, scanner: &Scanner<'_>) -> Option<&Template> {
        if let Self::Open = self {
            *self = match Template::of(scanner.clone()) {
                Some(template) => Self::Held { template, doubt: 0 },
                None => Self::PAUSED,
            };
        }
        match self {
            Self::Held { template, .. } => Some(template),
            Self::Open | Self::Paused { .. } => None,
        }
    }

    /// Notes whether that object has fitted.
    #[inline(always)]
    pub fn note(&mut self, has_fitted: bool) {
        match self {
            Self::Held { doubt, .. } if has_fitted => *doubt = doubt.saturating_sub(1),
            Self::Held { doubt, .. } if *doubt < MAX_DOUBT => *doubt += DOUBT_OF_A_MISFIT,
            Self::Held { .. } => *self = Self::PAUSED,
            Self::Paused { objects_left: 0 } | Self::Open => *self = Self::Open,
            Self::Paused { objects_left } => *objects_left -= 1,
        }
    }
}

#[cfg(test)]
mod tests {
    use culvert_record::Arena;

    use super::*;

    /// The number of members in the template that is offered for `text`.
    fn offer(expectation: &mut Expectation, text: &str, has_fitted: bool) -> Option<usize> {
        let arena = Arena::default();
        let members =
            expectation.template(&Scanner::new(text, &arena)).map(|template| template.members.len());
        expectation.note(has_fitted);
        members
    }

    #[test]
    fn a_template_outlasts_a_few_misfits_and_gives_way_to_a_new_shape() {
        let (old, new, mut expectation) = (r#"{"a":1}"#, r#"{"a":1,"b":2}"#, Expectation::Open);
        for number in 0..1000 {
            let has_fitted = number % 4 < 3;
            assert_eq!(offer(&mut expectation, if has_fitted { old } else { new }, has_fitted), Some(1));
        }
        let mut offers = Vec::from_iter((0..PAUSE_OBJECTS + 12).map(|_| offer(&mut expectation, new, false)));
        offers.dedup();
        assert_eq!(offers, [Some(1), None, Some(2)]);
    }
}
