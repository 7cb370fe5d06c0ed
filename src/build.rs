//! Links `ac-hook` at a fixed address on Linux. Relocating regex's Unicode tables was a sixth of each event's time.

fn main() {
    let target = |key: &str| std::env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    if target("OS") == "linux"
        && target("ENV") == "gnu"
        && !target("FEATURE").contains("crt-static")
    {
        println!("cargo::rustc-link-arg-bin=ac-hook=-no-pie");
    }
    println!("cargo::rerun-if-changed=src/build.rs");
}
