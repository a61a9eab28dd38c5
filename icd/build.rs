//! Sets how the library is linked.

fn main() {
    // The loader exports the same names as the driver. Without this, the dispatch table would be
    // bound to the loader's functions, which would call themselves through it for ever.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-Bsymbolic");
    // Threads and fork handlers outlive a `dlclose`, so their code must too.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    // The disk cache tells one build of the driver from another by this.
    println!("cargo::rustc-cdylib-link-arg=-Wl,--build-id=sha1");
    println!("cargo::rerun-if-changed=build.rs");
}
