//! Applies a format string to a call's arguments.
//!
//! Arguments carry their types, so a format that does not match them fails the call and never
//! reads memory that it should not.

use smallvec::SmallVec;

use super::conversion::Conversion;
use super::number::{write_float, write_integer};

/// One argument of a call. A scalar is a vector of one lane.
#[derive(Clone, Debug)]
pub enum Argument<'a> {
    Integers(SmallVec<[i64; 4]>),
    Floats(SmallVec<[f64; 4]>),
    Pointer(usize),
    /// A pointer to constant memory, and the text there, which is read only under `%s`.
    Text(usize, &'a dyn Text),
}

/// A string that may not be one.
pub trait Text: std::fmt::Debug {
    /// The bytes up to the NUL, or the first `limit` of them.
    fn bytes(&self, limit: usize) -> &[u8];
}

/// The text that a call prints; `None` if its format is malformed or unlike its arguments, or the
/// text is longer than `limit`.
pub fn render<'a>(
    mut format: &[u8],
    mut arguments: impl Iterator<Item = Argument<'a>>,
    limit: usize,
) -> Option<Vec<u8>> {
    let mut out = Vec::with_capacity(format.len() + 64);
    while let Some(&byte) = format.split_off_first() {
        if byte != b'%' {
            out.push(byte);
        } else {
            match Conversion::parse(&mut format)? {
                Conversion { letter: b'%', .. } => out.push(b'%'),
                conversion => convert(&conversion, &arguments.next()?, &mut out)?,
            }
        }
        if out.len() > limit {
            return None;
        }
    }
    Some(out)
}

fn convert(conversion: &Conversion, argument: &Argument<'_>, out: &mut Vec<u8>) -> Option<()> {
    match (conversion.letter, argument) {
        (b'd' | b'i' | b'o' | b'u' | b'x' | b'X', Argument::Integers(lanes)) => {
            write_lanes(conversion, lanes, write_integer, out)?;
        }
        (b'f' | b'F' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A', Argument::Floats(lanes)) => {
            write_lanes(conversion, lanes, write_float, out)?;
        }
        (b'c', Argument::Integers(lanes)) => conversion.pad("", &[lanes[0] as u8], false, out),
        (b's', Argument::Text(_, text)) => {
            conversion.pad("", text.bytes(conversion.precision.unwrap_or(usize::MAX)), false, out);
        }
        (b'p', Argument::Pointer(address) | Argument::Text(address, _)) => {
            conversion.pad("0x", format!("{address:x}").as_bytes(), true, out);
        }
        _ => return None,
    }
    Some(())
}

fn write_lanes<T: Copy>(
    conversion: &Conversion,
    lanes: &[T],
    write: fn(&Conversion, T, &mut Vec<u8>),
    out: &mut Vec<u8>,
) -> Option<()> {
    for (index, &lane) in lanes.get(..conversion.lanes)?.iter().enumerate() {
        if index > 0 {
            out.push(b',');
        }
        write(conversion, lane, out);
    }
    Some(())
}
