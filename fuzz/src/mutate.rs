//! Changes to whole instructions of SPIR-V and whole tokens of source. Unlike changes to bytes,
//! they often leave an input that gets past the parser.

use fastrand::Rng;

const SPIRV_MAGIC: [u8; 4] = 0x0723_0203_u32.to_le_bytes();
const HEADER_WORDS: usize = 5;
/// The bytes of a binary's body before its first module. They end with that module's length.
pub const BINARY_HEADING: usize = 16;
const EDGES: [u32; 10] = [0, 1, 2, 3, 16, 64, 0xffff, 1 << 30, 1 << 31, u32::MAX];

/// Words that change a program's meaning, and may stand where others of their row do.
const ALIKE: [&str; 7] = [
    "bool char uchar short ushort int uint long ulong half float double size_t void",
    "char2 uchar3 short4 ushort16 int2 int3 uint4 long8 half2 half16 float3 float4 double16",
    "global local private constant generic const volatile static extern typedef",
    "0 1 2 3 31 32 64 255 65536 0x7fffffff 0x80000000 0xffffffffffffffff 1.0f 1e300 'a' \"s\"",
    "+ - * / % & | ^ < > , ? && || << >> == <=",
    "if while switch sizeof return",
    "struct union enum",
];

/// Changes the first `size` bytes of `data`, and gives their new number. `None` leaves it to the
/// fuzzer's own mutations.
pub fn mutate(data: &mut [u8], size: usize, room: usize, seed: u32) -> Option<usize> {
    let rng = &mut Rng::with_seed(seed.into());
    let input = &data[..size];
    let has_module_at = |&start: &usize| input.get(start..start + 4) == Some(&SPIRV_MAGIC);
    let changed = match [0, BINARY_HEADING].into_iter().find(has_module_at) {
        Some(0) if rng.u8(..8) > 0 => mutate_module(input, rng)?,
        Some(BINARY_HEADING) if rng.bool() => mutate_binary(input, rng)?,
        None if rng.u8(..3) > 0 => mutate_source(str::from_utf8(input).ok()?, rng)?,
        _ => return None,
    };
    data.get_mut(..changed.len()).filter(|_| changed.len() <= room)?.copy_from_slice(&changed);
    Some(changed.len())
}

fn mutate_binary(body: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    let (heading, rest) = body.split_at(BINARY_HEADING - 4);
    let (&length, rest) = rest.split_first_chunk()?;
    let (module, others) = rest.split_at_checked(4 * u32::from_le_bytes(length) as usize)?;
    let module = mutate_module(module, rng)?;
    Some([heading, &(module.len() as u32 / 4).to_le_bytes(), &module, others].concat())
}

fn mutate_module(bytes: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    let words: Vec<u32> = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    let (header, mut rest) = words.split_at_checked(HEADER_WORDS)?;
    let mut insts = Vec::new();
    while let Some(first) = rest.first() {
        insts.push(rest.split_off(..(*first as usize >> 16).max(1))?.to_vec());
    }
    let other = rng.choice(&insts)?.clone();
    let index = rng.usize(..insts.len());
    let inst = &mut insts[index];
    let at = rng.usize(..inst.len());
    match rng.u8(..16) {
        0 => _ = insts.remove(index),
        1 => insts.insert(index, other),
        2 => inst.truncate(at + 1),
        3 => inst.push(rng.u32(..header[3].max(1))),
        4 => inst[at] = rng.choice(EDGES)?,
        5 => inst[0] = other[0],
        6 => inst[0] = rng.u32(..410),
        7 | 8 => inst[at] = *other.get(at)?,
        9..12 => inst[at] = rng.u32(..header[3].max(1)),
        _ => inst[at] = inst[at].wrapping_add_signed(rng.i32(-6..=6)),
    }
    for inst in &mut insts {
        inst[0] = inst[0] & 0xffff | (inst.len() as u32) << 16;
    }
    Some(header.iter().chain(insts.iter().flatten()).flat_map(|it| it.to_le_bytes()).collect())
}

fn mutate_source(text: &str, rng: &mut Rng) -> Option<Vec<u8>> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let by_lines = rng.u8(..4) == 0;
    let mut pieces: Vec<&[u8]> = match by_lines {
        true => text.as_bytes().split_inclusive(|byte| b";\n".contains(byte)).collect(),
        false => text.as_bytes().chunk_by(|a, b| is_word(a) && is_word(b)).collect(),
    };
    let solid: Vec<_> =
        (0..pieces.len()).filter(|&at| !pieces[at].trim_ascii().is_empty()).collect();
    let (at, other) = (*rng.choice(&solid)?, pieces[*rng.choice(&solid)?]);
    let has_piece = |row: &&str| row.split(' ').any(|word| word.as_bytes() == pieces[at]);
    match (ALIKE.into_iter().find(has_piece), rng.u8(..8)) {
        (_, 0) => _ = pieces.remove(at),
        (_, 1) => pieces.insert(at, other),
        (Some(row), 2..7) => {
            let row = if rng.u8(..4) == 0 { rng.choice(ALIKE)? } else { row };
            pieces[at] = rng.choice(row.split(' ').collect::<Vec<_>>())?.as_bytes();
        }
        _ => pieces[at] = other,
    }
    Some(pieces.concat())
}
