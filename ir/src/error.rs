//! Why a program could not be linked or a kernel compiled.

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// The input is wrong, or uses something that the device lacks.
    Invalid(String),
    /// The input is past a stated limit, or the system refused memory.
    Resources(String),
    /// An emitter declines this code. Another may take it.
    Unsupported(String),
    /// A fault in the compiler.
    Internal(String),
}

pub type Result<T> = std::result::Result<T, Error>;

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Invalid(why) | Self::Resources(why) | Self::Unsupported(why) => f.write_str(why),
            Self::Internal(why) => write!(f, "internal compiler error: {why}"),
        }
    }
}

impl std::error::Error for Error {}
