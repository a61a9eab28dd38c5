//! Damaged modules give an error or verified IR, and never a panic.

use crate::files;
use fastrand::Rng;
use gantry_ir::Error;

const MUTANTS_PER_FILE: u64 = 400;

fn mutate(words: &mut Vec<u32>, rng: &mut Rng) {
    let (at, other) = (rng.usize(..words.len()), rng.usize(..words.len()));
    match rng.u8(..16) {
        0 => words.truncate(at.max(1)),
        1 => words[at] = rng.u32(..),
        2 => words[at] = rng.choice([0, u32::MAX, 1 << 31, 0xffff, 64]).unwrap(),
        3 | 4 => words[at] ^= 1 << rng.u32(..32),
        5..8 => words[at] = words[other],
        // Another opcode or id nearby mostly keeps the module's form, and so gets further.
        _ => words[at] = words[at].wrapping_add_signed(rng.i32(-12..=12)),
    }
}

#[test]
fn mutants_are_read_or_refused() {
    let (mut read, mut refused) = (0, 0);
    for file in files::all() {
        for seed in 0..MUTANTS_PER_FILE {
            let (mut words, mut rng) = (file.module.to_vec(), Rng::with_seed(seed));
            (0..rng.u8(1..=2)).for_each(|_| mutate(&mut words, &mut rng));
            match file.translate(words.into()) {
                Ok(_) => read += 1,
                Err(Error::Invalid(_) | Error::Resources(_)) => refused += 1,
                Err(error) => panic!("{}, seed {seed}: {error}", file.path.display()),
            }
        }
    }
    assert!(read > refused / 20 && refused > read / 20, "{read} were read and {refused} refused");
}
