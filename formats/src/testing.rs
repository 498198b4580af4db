//! What the unit tests share.

use fearless_simd::Level;
use proptest::test_runner::{Config, RngSeed};

/// Each set of vector instructions that this machine can run, down to the one that all have.
pub fn levels() -> Vec<Level> {
    let levels = [Level::new(), Level::baseline()].into_iter();
    #[cfg(target_arch = "x86_64")]
    let levels = levels.chain(Level::new().as_avx2().map(Level::Avx2));
    levels.collect()
}

pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::with_cases(64) }
}
