//! Text for people: aligned columns, and quantities in a fitting unit.

use std::io::{self, Write};

/// Writes `rows` with the columns at `numeric` flush right and the others flush left.
pub fn write<const N: usize>(
    out: &mut impl Write,
    rows: &[[String; N]],
    numeric: &[usize],
) -> io::Result<()> {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: [usize; N] = std::array::from_fn(|column| width(column).unwrap_or(0));
    for row in rows {
        let pad = |(column, cell): (usize, &String)| {
            let padding = " ".repeat(widths[column] - cell.chars().count());
            if numeric.contains(&column) { padding + cell } else { format!("{cell}{padding}") }
        };
        let cells: Vec<_> = row.iter().enumerate().map(pad).collect();
        writeln!(out, "{}", cells.join("  ").trim_end())?;
    }
    Ok(())
}

pub fn duration(nanos: u64) -> String {
    match nanos as f64 {
        nanos @ ..1e6 => format!("{:.1} us", nanos / 1e3),
        nanos @ ..1e9 => format!("{:.2} ms", nanos / 1e6),
        nanos => format!("{:.3} s", nanos / 1e9),
    }
}

pub fn size(bytes: u64) -> String {
    match bytes {
        ..1024 => format!("{bytes} bytes"),
        1024..0x10_0000 => format!("{:.0} KiB", bytes as f64 / 1024.0),
        _ => format!("{:.0} MiB", bytes as f64 / 1024.0 / 1024.0),
    }
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The sizes of a range, without the dimensions that it does not use.
pub fn sizes(sizes: [u64; 3]) -> String {
    let used = sizes.iter().rposition(|&size| size != 1).unwrap_or(0);
    sizes[..=used].iter().map(u64::to_string).collect::<Vec<_>>().join(" x ")
}
