//! The lines of source files, to be quoted.

use std::collections::HashMap;
use std::fs;

#[derive(Default)]
pub struct Listing(HashMap<String, Vec<String>>);

impl Listing {
    /// Empty if there is no such line, as after a `#line` that names a file which is not here.
    pub fn line(&mut self, file: &str, number: u32) -> &str {
        let lines = self.0.entry(file.into()).or_insert_with(|| {
            let bytes = fs::read(file).unwrap_or_default();
            let text = String::from_utf8_lossy(&bytes);
            let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
            text.split(['\n', '\r']).map(|line| line.trim_end().replace('\t', "    ")).collect()
        });
        lines.get((number as usize).wrapping_sub(1)).map_or("", String::as_str)
    }
}
