//! Sets how the library is linked.

use std::env;

fn main() {
    let link_with = |option| println!("cargo::rustc-cdylib-link-arg=-Wl,{option}");
    // The disk cache tells one build of the driver from another by this. Microsoft's linker needs
    // no asking.
    if env::var("CARGO_CFG_TARGET_ENV").is_ok_and(|it| it != "msvc") {
        link_with("--build-id=sha1");
    }
    if env::var_os("CARGO_CFG_UNIX").is_some() {
        // The loader exports the same names as the driver. Without this, the dispatch table would
        // be bound to the loader's functions, which would call themselves through it for ever.
        link_with("-Bsymbolic");
        // Threads and fork handlers outlive a `dlclose`, so their code must too.
        link_with("-z,nodelete");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
