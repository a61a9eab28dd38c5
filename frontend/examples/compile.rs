//! Compiles one file to SPIR-V on standard output, with the build log on standard error.
//!
//!     cargo run -p gantry-frontend --example compile -- [-c] kernel.cl [options] | spirv-dis

use std::error::Error;
use std::io::Write;

use gantry_frontend::{Options, Unit, compile};

fn main() -> Result<(), Box<dyn Error>> {
    let mut args = std::env::args().skip(1).peekable();
    let unit = args.next_if_eq("-c").map_or(Unit::Program, |_| Unit::Object);
    let source = std::fs::read(args.next().ok_or("usage: compile [-c] FILE [OPTIONS]")?)?;
    let options = Options::parse(&args.collect::<Vec<_>>().join(" "))?;
    let compilation = compile(&source, &options, &[], unit);
    eprint!("{}", compilation.log);
    let words = compilation.module.ok_or("the build failed")?;
    let bytes: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).collect();
    Ok(std::io::stdout().write_all(&bytes)?)
}
