//! What entry points are made of: handles, C arguments, query results and error codes.

mod arguments;
mod entry;
mod handle;
mod info;
mod operands;
mod recording;
mod submission;

pub use arguments::{
    Bytes, Out, Properties, Sizes, UserData, read_array, read_list, required, terminated,
};
pub use entry::{create, entry, entry_with_value, quieten_panics};
pub use handle::{Borrowed, Handle, NO_HANDLE, Object, handle_or_null, set_dispatch_data};
pub use info::InfoSink;
pub use operands::Operands;
pub use recording::Recording;
pub use submission::Submission;
pub(crate) use submission::commands;
