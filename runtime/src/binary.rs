//! What a build leaves, and its form in bytes: the program binary of `docs/binaries.md`.
//!
//! Invariant: a binary once released loads in every later release. Numbers and option bits are
//! added here, never changed.

use std::sync::{Arc, OnceLock};

use gantry_cl_headers::*;
use gantry_frontend::{MathOptions, Options};

use crate::{Result, bail, ensure, error};

const MAGIC: &[u8; 8] = b"\x7fGANTRY\n";
const FORMAT: u32 = 1;

/// Numbered as in the API.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryType {
    Object = 1,
    Library = 2,
    Executable = 4,
}

/// The build options that still matter once the source has become SPIR-V.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ModuleOptions {
    pub math: MathOptions,
    pub opt_disable: bool,
    pub uniform_work_group_size: bool,
    pub kernel_arg_info: bool,
    pub debug: bool,
    /// The module came as SPIR-V, so no front end has checked its functions.
    pub is_foreign: bool,
}

impl From<&Options> for ModuleOptions {
    fn from(options: &Options) -> Self {
        let &Options { math, opt_disable, uniform_work_group_size, kernel_arg_info, debug, .. } =
            options;
        Self {
            math,
            opt_disable,
            uniform_work_group_size,
            kernel_arg_info,
            debug,
            is_foreign: false,
        }
    }
}

impl ModuleOptions {
    /// In the order of their bits in a binary.
    fn flags(&mut self) -> [&mut bool; 11] {
        [
            &mut self.math.denorms_are_zero,
            &mut self.math.mad_enable,
            &mut self.math.no_signed_zeros,
            &mut self.math.unsafe_math,
            &mut self.math.finite_math_only,
            &mut self.math.fast_relaxed_math,
            &mut self.opt_disable,
            &mut self.uniform_work_group_size,
            &mut self.kernel_arg_info,
            &mut self.debug,
            &mut self.is_foreign,
        ]
    }

    fn to_bits(mut self) -> u32 {
        self.flags().into_iter().zip(0..).map(|(flag, bit)| u32::from(*flag) << bit).sum()
    }

    fn from_bits(bits: u32) -> Self {
        let mut options = Self::default();
        for (flag, bit) in options.flags().into_iter().zip(0..) {
            *flag = bits >> bit & 1 != 0;
        }
        options
    }
}

/// One translation unit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Module {
    pub words: Arc<[u32]>,
    pub options: ModuleOptions,
}

/// SPIR-V modules whose imports are resolved among themselves and the built-in library.
#[derive(Debug)]
pub struct Binary {
    binary_type: BinaryType,
    modules: Vec<Module>,
    checksum: OnceLock<blake3::Hash>,
}

impl PartialEq for Binary {
    fn eq(&self, other: &Self) -> bool {
        self.binary_type == other.binary_type && self.modules == other.modules
    }
}

impl Binary {
    pub(super) fn new(binary_type: BinaryType, modules: Vec<Module>) -> Self {
        Self { binary_type, modules, checksum: OnceLock::new() }
    }

    pub fn binary_type(&self) -> BinaryType {
        self.binary_type
    }

    pub(super) fn modules(&self) -> &[Module] {
        &self.modules
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let body = self.body();
        [MAGIC, &FORMAT.to_le_bytes()[..], blake3::hash(&body).as_bytes(), &body].concat()
    }

    /// The length of [`Self::to_bytes`].
    pub fn size(&self) -> usize {
        let words = 2 + self.modules.iter().map(|module| 2 + module.words.len()).sum::<usize>();
        MAGIC.len() + size_of_val(&FORMAT) + blake3::OUT_LEN + 4 * words
    }

    /// Stands for everything in the binary.
    pub(super) fn checksum(&self) -> blake3::Hash {
        *self.checksum.get_or_init(|| blake3::hash(&self.body()))
    }

    fn body(&self) -> Vec<u8> {
        let mut body = Vec::with_capacity(self.size());
        let mut put = |words: &[u32]| body.extend(words.iter().flat_map(|word| word.to_le_bytes()));
        put(&[self.binary_type as u32, self.modules.len() as u32]);
        for module in &self.modules {
            put(&[module.options.to_bits(), module.words.len() as u32]);
            put(&module.words);
        }
        body
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let damaged = || error!(CL_INVALID_BINARY, "the program binary is damaged or cut short");
        let Some(rest) = bytes.strip_prefix(MAGIC) else {
            bail!(CL_INVALID_BINARY, "this is not a program binary of Gantry's");
        };
        let (&format, rest) = rest.split_first_chunk().ok_or_else(damaged)?;
        let format = u32::from_le_bytes(format);
        ensure!(
            format == FORMAT,
            CL_INVALID_BINARY,
            "the program binary has format {format}, and this release reads format {FORMAT}"
        );
        let (checksum, body) = rest.split_first_chunk().ok_or_else(damaged)?;
        match body.as_chunks() {
            (words, []) if blake3::hash(body) == *checksum => {
                Self::from_body(words).ok_or_else(damaged)
            }
            _ => Err(damaged()),
        }
    }

    fn from_body(mut body: &[[u8; 4]]) -> Option<Self> {
        let word = |body: &mut &[[u8; 4]]| body.split_off_first().copied().map(u32::from_le_bytes);
        let number = word(&mut body)?;
        let binary_type = [BinaryType::Object, BinaryType::Library, BinaryType::Executable]
            .into_iter()
            .find(|&binary_type| binary_type as u32 == number)?;
        let mut modules = Vec::new();
        for _ in 0..word(&mut body)? {
            let options = ModuleOptions::from_bits(word(&mut body)?);
            let length = word(&mut body)? as usize;
            let words = body.split_off(..length)?.iter().copied().map(u32::from_le_bytes).collect();
            modules.push(Module { words, options });
        }
        body.is_empty().then(|| Self::new(binary_type, modules))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn library() -> Binary {
        let module = |words: &[u32], options| Module {
            words: words.into(),
            options: (&Options::parse(options).unwrap()).into(),
        };
        let modules = vec![module(&[1, 2, 3], "-g"), module(&[4], "-cl-fast-relaxed-math")];
        Binary::new(BinaryType::Library, modules)
    }

    #[test]
    fn round_trip_keeps_modules_and_their_options() {
        let bytes = library().to_bytes();
        assert_eq!(bytes.len(), library().size());
        assert_eq!(Binary::from_bytes(&bytes), Ok(library()));
    }

    #[test]
    fn every_cut_and_every_flipped_bit_is_refused() {
        let bytes = library().to_bytes();
        for length in 0..bytes.len() {
            assert!(Binary::from_bytes(&bytes[..length]).is_err(), "cut to {length}");
        }
        for bit in 0..8 * bytes.len() {
            let mut flipped = bytes.clone();
            flipped[bit / 8] ^= 1 << (bit % 8);
            assert!(Binary::from_bytes(&flipped).is_err(), "bit {bit}");
        }
    }

    #[test]
    fn counts_that_overrun_the_body_are_refused() {
        for body in [&[4, u32::MAX][..], &[4, 1, 0, u32::MAX], &[3, 0], &[4, 0, 0]] {
            let body: Vec<_> = body.iter().map(|word| word.to_le_bytes()).collect();
            assert_eq!(Binary::from_body(&body), None);
        }
    }
}
