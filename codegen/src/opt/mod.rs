//! Passes that keep a function's meaning and make it cheaper.
