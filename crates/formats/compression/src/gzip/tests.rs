//! zlib-rs reads the output here. `tests/bucket/test_gzip.py` has the other readers, and more than 4 GiB.

use std::io::Read;

use fastrand::Rng;

use super::tokens::{CAPACITY, MAX_DISTANCE};
use super::*;

fn compressed<'a>(writes: impl IntoIterator<Item = &'a [u8]>) -> Vec<u8> {
    let mut encoder = GzipEncoder::new(Vec::new()).unwrap();
    for piece in writes {
        encoder.write_all(piece).unwrap();
    }
    encoder.finish().unwrap()
}

/// Fails unless the input comes back from exactly one member. Returns that member.
fn round_trip(input: &[u8]) -> Vec<u8> {
    let stored = compressed([input]);
    let (mut rest, mut inflated) = (&stored[..], Vec::new());
    flate2::bufread::GzDecoder::new(&mut rest).read_to_end(&mut inflated).unwrap();
    assert!(inflated == input && rest.is_empty());
    stored
}

fn noise(random: &mut Rng, length: usize) -> Vec<u8> {
    Vec::from_iter((0..length).map(|_| random.u8(..)))
}

/// Stretches of noise from alphabets of any size, and copies of any length from any distance.
fn patchwork(random: &mut Rng, length: usize) -> Vec<u8> {
    let mut bytes = vec![0];
    while bytes.len() < length {
        let longest = 1 << random.u32(..12);
        let count = random.usize(1..=longest);
        if random.bool() {
            let greatest = random.choice([0, 1, 15, 255]).unwrap();
            bytes.extend((0..count).map(|_| random.u8(..=greatest)));
        } else {
            let farthest = bytes.len().min(1 << random.u32(..18));
            let distance = random.usize(1..=farthest);
            for _ in 0..count {
                bytes.push(bytes[bytes.len() - distance]);
            }
        }
    }
    bytes.truncate(length);
    bytes
}

#[test]
fn any_input_comes_back_and_any_split_gives_the_same_bytes() {
    let mut random = Rng::with_seed(1);
    for _ in 0..300 {
        let longest = 1 << random.u32(..20);
        let length = random.usize(..=longest);
        let input = patchwork(&mut random, length);
        let mut rest = &input[..];
        let writes = std::iter::from_fn(|| {
            let longest = rest.len().min(1 << random.u32(..17));
            rest.split_off(..random.usize(..=longest)).filter(|_| longest > 0)
        });
        assert!(compressed(writes) == round_trip(&input));
    }
}

#[test]
fn the_input_may_end_anywhere_near_the_end_of_a_round_a_block_or_the_ring() {
    let mut random = Rng::with_seed(1);
    let inputs = [vec![0; 70_000], noise(&mut random, 70_000), patchwork(&mut random, 70_000)];
    for edge in [0, MAX_MATCH, ROUND_BYTES, CAPACITY - ROUND_BYTES, CAPACITY, 1 << 16] {
        for length in edge.saturating_sub(20)..edge + 20 {
            for input in &inputs {
                round_trip(&input[..length]);
            }
        }
    }
}

/// The ring starts as zeros, which a match must not take for input.
#[test]
fn no_match_reaches_before_the_start() {
    for zeros in 0..40 {
        round_trip(&[&b"abcdefgh"[..], &vec![0; zeros], b"abcdefgh"].concat());
    }
}

#[test]
fn a_match_reaches_back_32_kib_and_no_further() {
    let mut random = Rng::with_seed(1);
    let ratio = |period| round_trip(&noise(&mut random, period).repeat(5)).len() / period;
    assert_eq!([MAX_DISTANCE, MAX_DISTANCE + 1, 1 << 16].map(ratio), [1, 5, 5]);
}

#[test]
fn a_match_may_have_any_length() {
    let mut random = Rng::with_seed(1);
    for length in 0..2 * MAX_MATCH + 10 {
        let repeated = noise(&mut random, length);
        let stored = round_trip(&[&repeated[..], b"<", &repeated, b">"].concat());
        assert!(stored.len() < length * 9 / 8 + 40, "{length}");
    }
}

#[test]
fn each_kind_of_block_is_used_where_it_is_the_smallest() {
    let mut random = Rng::with_seed(1);
    let digits = Vec::from_iter((0..1000).map(|_| random.u8(b'0'..=b'9')));
    let kind = |input: &[u8]| round_trip(input)[HEADER.len()] >> 1 & 3;
    assert_eq!([&noise(&mut random, 1000), &b"a short row"[..], &digits].map(kind), [0, 1, 2]);
}

#[test]
fn noise_grows_by_less_than_a_thousandth() {
    let stored = round_trip(&noise(&mut Rng::with_seed(1), 1_000_000));
    assert!(stored.len() < 1_001_000, "{}", stored.len());
}

#[test]
fn rows_take_no_more_than_zlibs_default_level_makes_of_them() {
    let mut random = Rng::with_seed(1);
    let mut rows = Vec::new();
    for offset in 0..5000 {
        let kind = random.choice(["view", "click", "purchase"]).unwrap();
        let (user, amount) = (random.u32(..9000), random.u32(..50_000));
        writeln!(rows, r#"{{"offset":{offset},"kind":"{kind}","user":{user},"amount":{amount}}}"#).unwrap();
    }
    let mut zlib = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    zlib.write_all(&rows).unwrap();
    assert!(round_trip(&rows).len() <= zlib.finish().unwrap().len());
}

/// Counts that grow as Fibonacci's numbers make the deepest tree.
#[test]
fn codes_are_complete_and_within_their_limit() {
    let fibonacci = std::iter::successors(Some((1, 1)), |&(last, next)| Some((next, last + next)));
    let steep = Vec::from_iter(fibonacci.map(|(count, _)| count).take(19));
    for counts in [&steep[..], &[0, 0, 0], &[5, 0, 0], &[0, 5, 0], &[0, 0, 5], &[1; 19]] {
        for max_bits in [7, 15] {
            let mut lengths = vec![0; counts.len()];
            huffman::fit_lengths(counts, max_bits, &mut lengths);
            assert!(counts.iter().zip(&lengths).all(|(&count, &length)| count == 0 || length > 0));
            assert!(lengths.iter().all(|&length| length <= max_bits));
            let shares = lengths.iter().filter(|&&length| length > 0).map(|&length| 1 << (15 - length));
            assert_eq!(shares.sum::<u32>(), 1 << 15);
        }
    }
}

#[test]
fn a_failed_write_is_reported() {
    let finished = GzipEncoder::new(&mut [0; 12][..]).unwrap().finish().map(drop);
    assert_eq!(finished.unwrap_err().kind(), io::ErrorKind::WriteZero);
}

mod fuzz {
    /// The first byte says how often the rest is repeated, so that a short input also fills blocks and the ring.
    #[test]
    fn gzip() {
        culvert_testing::fuzz(&[&b"\0abcdabcdeabcdef"[..], b"\xFF{\"a\":1,\"b\":[0,0,0,0,0]}\n"], |input| {
            let (&times, rest) = input.split_first()?;
            let variants =
                (0..=times).flat_map(|time| rest.iter().map(move |&byte| byte ^ (byte / 128 * time)));
            super::round_trip(&Vec::from_iter(variants));
            Some(())
        });
    }
}
