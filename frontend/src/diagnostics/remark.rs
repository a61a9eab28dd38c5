//! Remarks on what builds here but not on every driver.
//!
//! They travel in the module as strings, so that a program which the host loads from its own cache
//! of binaries gets them too.

const PREFIX: &str = "gantry.remark.";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    /// Whether every clang-based driver refuses it, and not only the latest.
    pub is_refused: bool,
    pub message: String,
    pub file: String,
    pub line: u32,
    pub column: u32,
    /// That line of the source.
    pub text: String,
}

impl Remark {
    /// No field may have a line end.
    pub(crate) fn encode(&self) -> String {
        let Self { is_refused, message, file, line, column, text } = self;
        format!("{PREFIX}{is_refused}\n{message}\n{file}\n{line}\n{column}\n{text}")
    }

    /// The remark that a module's string holds, if any.
    pub fn decode(string: &str) -> Option<Self> {
        let mut fields = string.strip_prefix(PREFIX)?.split('\n');
        Some(Self {
            is_refused: fields.next()?.parse().ok()?,
            message: fields.next()?.into(),
            file: fields.next()?.into(),
            line: fields.next()?.parse().ok()?,
            column: fields.next()?.parse().ok()?,
            text: fields.next()?.into(),
        })
    }
}
