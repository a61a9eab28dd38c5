//! The syntax of one conversion specification: `%[flags][width][.precision][vN][length]letter`.

/// The largest width or precision. It bounds what one call can allocate.
const MAX_FIELD: usize = 1 << 15;

const MAX_LANES: usize = 16;

#[derive(Clone, Copy, Debug, Default)]
pub struct Conversion {
    pub left_justify: bool,
    pub zero_pad: bool,
    pub alternative: bool,
    /// What stands before a signed number that is not negative.
    pub plus_sign: &'static str,
    pub width: usize,
    pub precision: Option<usize>,
    pub lanes: usize,
    /// The width of integer that the length modifier names.
    pub integer_bits: u32,
    pub letter: u8,
}

impl Conversion {
    /// Takes a specification, from just after its `%`, off the front of `text`. `star` gives the
    /// value for a `*`. `None` if a field is too wide. If `text` ends first, the letter is NUL.
    pub fn parse(text: &mut &[u8], mut star: impl FnMut() -> i32) -> Option<Self> {
        let mut conversion = Self::default();
        while let Some((flag, rest)) = text.split_first() {
            match flag {
                b'-' => conversion.left_justify = true,
                b'0' => conversion.zero_pad = true,
                b'#' => conversion.alternative = true,
                b'+' => conversion.plus_sign = "+",
                b' ' if conversion.plus_sign.is_empty() => conversion.plus_sign = " ",
                b' ' | b'\'' => {}
                _ => break,
            }
            *text = rest;
        }
        let mut field =
            |text: &mut &[u8]| if take(text, "*") { star().into() } else { number(text) };
        let width = field(text);
        conversion.left_justify |= width < 0;
        conversion.width = width.unsigned_abs() as usize;
        if take(text, ".") {
            conversion.precision = field(text).try_into().ok();
        }
        let lanes = if take(text, "v") { number(text) as usize } else { 1 };
        conversion.lanes = lanes.clamp(1, MAX_LANES);
        conversion.integer_bits = integer_bits(text);
        conversion.letter = text.split_off_first().copied().unwrap_or(0);
        (conversion.width.max(conversion.precision.unwrap_or(0)) <= MAX_FIELD).then_some(conversion)
    }

    /// Appends `prefix` (a sign or a base) and `body`, padded to the width.
    pub fn pad(&self, prefix: &str, body: &[u8], may_zero_pad: bool, out: &mut Vec<u8>) {
        let gap = self.width.saturating_sub(prefix.len() + body.len());
        let (before, zeros, after) = if self.left_justify {
            (0, 0, gap)
        } else if self.zero_pad && may_zero_pad {
            (0, gap, 0)
        } else {
            (gap, 0, 0)
        };
        out.resize(out.len() + before, b' ');
        out.extend_from_slice(prefix.as_bytes());
        out.resize(out.len() + zeros, b'0');
        out.extend_from_slice(body);
        out.resize(out.len() + after, b' ');
    }

    pub fn sign(&self, is_negative: bool) -> &'static str {
        if is_negative { "-" } else { self.plus_sign }
    }
}

fn take(text: &mut &[u8], prefix: &str) -> bool {
    text.strip_prefix(prefix.as_bytes()).map(|rest| *text = rest).is_some()
}

/// Takes a run of digits, which may be empty.
fn number(text: &mut &[u8]) -> i64 {
    let mut value: i64 = 0;
    while let [digit @ b'0'..=b'9', rest @ ..] = *text {
        value = value.saturating_mul(10).saturating_add((digit - b'0').into());
        *text = rest;
    }
    value
}

fn integer_bits(text: &mut &[u8]) -> u32 {
    // OpenCL C has only `hh`, `hl`, `h` and `l`, but people write those of C.
    const MODIFIERS: [(&str, u32); 9] = [
        ("hh", 8),
        ("hl", 32),
        ("h", 16),
        ("ll", 64),
        ("l", 64),
        ("z", 64),
        ("t", 64),
        ("j", 64),
        ("L", 64),
    ];
    MODIFIERS.iter().find(|(modifier, _)| take(text, modifier)).map_or(32, |&(_, bits)| bits)
}
