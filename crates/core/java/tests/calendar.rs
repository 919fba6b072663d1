//! The calendar of `java.util.Date`.

use culvert_java::{DateTime, MILLIS_PER_DAY};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(2000) })]

    #[test]
    fn every_moment_survives_the_calendar(millis in any::<i64>(), shift in 0..24) {
        prop_assert_eq!(DateTime::from_millis(millis >> shift).to_millis(), Some(millis >> shift));
    }

    #[test]
    fn the_calendar_is_gregorian_since_1582(days in -141_427_i64..2_900_000) {
        let DateTime { year, month, day, .. } = DateTime::from_millis(days * MILLIS_PER_DAY);
        let date = jiff::civil::date(1970, 1, 1) + jiff::Span::new().days(days);
        prop_assert_eq!((year, month, day), (date.year().into(), date.month().into(), date.day().into()));
    }
}
