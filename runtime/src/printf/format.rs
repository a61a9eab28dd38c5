//! Applies a format string to a call's arguments.
//!
//! A call whose format and arguments disagree still prints its line. Arguments carry their sizes,
//! so each conversion takes exactly one and reads its bits as its letter says. A missing one is zero.

use half::f16;
use smallvec::SmallVec;

use super::conversion::Conversion;
use super::number::{write_float, write_integer};

/// One argument of a call. A scalar is a vector of one lane.
#[derive(Clone, Debug, Default)]
pub struct Argument {
    pub kind: Kind,
    pub lane_bytes: u8,
    /// The bits of each, extended with zeros.
    pub lanes: SmallVec<[u64; 4]>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Integer,
    Float,
    Pointer,
}

impl Argument {
    fn bits(&self, lane: usize) -> u64 {
        self.lanes.get(lane).copied().unwrap_or(0)
    }

    fn signed(&self, lane: usize) -> i64 {
        let unused = 64 - 8 * u32::from(self.lane_bytes.clamp(1, 8));
        (self.bits(lane) as i64) << unused >> unused
    }

    fn float(&self, lane: usize) -> f64 {
        match (self.kind, self.lane_bytes) {
            (Kind::Float, 2) => f16::from_bits(self.bits(lane) as u16).into(),
            (Kind::Float, 4) => f32::from_bits(self.bits(lane) as u32).into(),
            _ => f64::from_bits(self.bits(lane)),
        }
    }
}

/// The text that a call prints; `None` if a field is too wide or the text is longer than `limit`.
/// `string` gives the bytes that an argument of `%s` points at, up to a number of them.
pub fn render<'a>(
    mut format: &[u8],
    mut arguments: impl Iterator<Item = Argument>,
    string: impl Fn(&Argument, usize) -> &'a [u8],
    limit: usize,
) -> Option<Vec<u8>> {
    let mut out = Vec::with_capacity(format.len() + 64);
    let mut next = || arguments.next().unwrap_or_default();
    while let Some((&byte, mut rest)) = format.split_first() {
        if byte == b'%' {
            let conversion = Conversion::parse(&mut rest, || next().signed(0) as i32)?;
            match conversion.letter {
                b'%' => out.push(b'%'),
                b'n' => drop(next()),
                b's' => {
                    let text = string(&next(), conversion.precision.unwrap_or(limit + 1));
                    conversion.pad("", text, false, &mut out);
                }
                letter if b"diouxXfFeEgGaAcp".contains(&letter) => {
                    convert(&conversion, &next(), &mut out);
                }
                // Not a conversion after all, as in "100%\n".
                _ => out.extend_from_slice(&format[..format.len() - rest.len()]),
            }
        } else {
            out.push(byte);
        }
        format = rest;
        if out.len() > limit {
            return None;
        }
    }
    Some(out)
}

fn convert(conversion: &Conversion, argument: &Argument, out: &mut Vec<u8>) {
    for lane in 0..conversion.lanes {
        if lane > 0 {
            out.push(b',');
        }
        let bits = argument.bits(lane);
        match conversion.letter {
            b'd' | b'i' => write_integer(conversion, argument.signed(lane), out),
            b'o' | b'u' | b'x' | b'X' => write_integer(conversion, bits as i64, out),
            b'c' => conversion.pad("", &[bits as u8], false, out),
            b'p' => conversion.pad("0x", format!("{bits:x}").as_bytes(), true, out),
            _ => write_float(conversion, argument.float(lane), out),
        }
    }
}
