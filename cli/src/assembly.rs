//! Machine code as text, with the source line that each stretch comes from.

use std::io::{self, Write};

use gantry_codegen::Compiled;

use crate::listing::Listing;

pub fn write(out: &mut impl Write, code: &Compiled) -> io::Result<()> {
    let (map, mut listing) = (&code.map, Listing::default());
    for function in &map.functions {
        writeln!(out, "{}:", function.name)?;
        let (mut rows, mut quoted) = (function.layout.rows.iter().peekable(), None);
        let (start, bytes) = (function.bytes.start, &code.bytes[function.bytes.clone()]);
        for (offset, text) in decode(bytes, start) {
            while let Some(row) = rows.next_if(|row| start + row.offset as usize <= offset) {
                let (file, line) = (&map.files[usize::from(row.location.file)], row.location.line);
                if quoted.replace((file, line)) != Some((file, line)) {
                    writeln!(out, "; {file}:{line}: {}", listing.line(file, line).trim_start())?;
                }
            }
            writeln!(out, "{offset:6x}  {text}")?;
        }
    }
    Ok(())
}

/// The instructions of a function that is `start` bytes into the code, then its constants.
#[cfg(target_arch = "x86_64")]
fn decode(bytes: &[u8], start: usize) -> Vec<(usize, String)> {
    use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter, Mnemonic};

    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_branch_leading_zeros(false);
    options.set_show_branch_size(false);
    options.set_space_after_operand_separator(true);

    let mut lines = Vec::new();
    let mut decoder = Decoder::with_ip(64, bytes, start as u64, DecoderOptions::NONE);
    // No jump is indirect, so the instructions end where nothing leads further.
    let mut reach = start as u64;
    while decoder.can_decode() && decoder.ip() <= reach {
        let (instruction, mut text) = (decoder.decode(), String::new());
        formatter.format(&instruction, &mut text);
        lines.push((instruction.ip() as usize, text));
        if instruction.mnemonic() != Mnemonic::Call {
            reach = reach.max(instruction.near_branch_target());
        }
        if !matches!(instruction.mnemonic(), Mnemonic::Jmp | Mnemonic::Ret) {
            reach = reach.max(decoder.ip());
        }
    }
    let end = decoder.position().next_multiple_of(16).min(bytes.len());
    lines.extend(words("dd", &bytes[end..], start + end, 4));
    lines
}

/// There is no disassembler for other processors, but an assembler takes these.
#[cfg(not(target_arch = "x86_64"))]
fn decode(bytes: &[u8], start: usize) -> Vec<(usize, String)> {
    words(".inst", bytes, start, 1)
}

fn words(directive: &str, bytes: &[u8], start: usize, per_line: usize) -> Vec<(usize, String)> {
    let line = |words: &[[u8; 4]]| {
        let words = words.iter().map(|&word| format!("{:#010x}", u32::from_le_bytes(word)));
        format!("{directive} {}", words.collect::<Vec<_>>().join(", "))
    };
    (start..).step_by(4 * per_line).zip(bytes.as_chunks().0.chunks(per_line).map(line)).collect()
}
