//! What the other crates' tests share. None of it is in the binary.
//!
//! A fuzz target is a test in a module named `fuzz`, which calls [`fuzz`]. `scripts/fuzz` runs those under libFuzzer.

#[cfg(feature = "libfuzzer")]
mod libfuzzer;

use fastrand::Rng;

const DAMAGED_COPIES: usize = 200;

/// Runs `test` with the stack of a task's thread.
pub fn on_task_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(16 << 20).spawn(test).unwrap().join().unwrap();
}

/// `target` gives `None` for an input that it refuses. It must take each seed, and survive damaged copies of them.
pub fn fuzz(seeds: &[impl AsRef<[u8]>], mut target: impl FnMut(&[u8]) -> Option<()>) {
    let (seeds, mut chance) = (Vec::from_iter(seeds.iter().map(AsRef::as_ref)), Rng::with_seed(1));
    for seed in &seeds {
        assert!(target(seed).is_some(), "the seed is refused: {}", seed.escape_ascii());
    }
    for seed in seeds.iter().cycle().take(DAMAGED_COPIES) {
        let (start, mut damaged) = (chance.usize(..seed.len()), seed.to_vec());
        let end = seed.len().min(start + chance.usize(..4));
        damaged.splice(start..end, chance.choice(*seed).copied());
        target(&damaged);
    }
    #[cfg(feature = "libfuzzer")]
    libfuzzer::run(&seeds, &mut target);
}

/// A seed of several parts, which [`split`] takes apart.
pub fn joined<const N: usize>(texts: [&str; N], rest: impl AsRef<[u8]>) -> Vec<u8> {
    [texts.join("\0").as_bytes(), rest.as_ref()].join(&0)
}

/// Texts that each end in a NUL, and the bytes after them.
pub fn split<const N: usize>(input: &[u8]) -> Option<([&str; N], &[u8])> {
    let (mut parts, mut texts) = (input.splitn(N + 1, |&byte| byte == 0), [""; N]);
    for text in &mut texts {
        *text = str::from_utf8(parts.next()?).ok()?;
    }
    Some((texts, parts.next()?))
}

/// The lines of the form `key=value`.
pub fn entries(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.lines().filter_map(|line| line.split_once('='))
}
