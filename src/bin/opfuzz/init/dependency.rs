//! A dependency on the very opfuzz that this binary was built from.

use std::path::Path;
use std::{env, fs};

use toml_edit::{DocumentMut, InlineTable};

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn on_this_opfuzz() -> InlineTable {
    let mut table = from_source(&install_source().unwrap_or_default());
    table.insert("default-features", false.into());
    table
}

/// `cargo install` notes where each package came from, as `NAME VERSION (SOURCE)`.
fn install_source() -> Option<String> {
    let notes =
        env::current_exe().ok()?.canonicalize().ok()?.parent()?.with_file_name(".crates.toml");
    let notes: DocumentMut = fs::read_to_string(notes).ok()?.parse().ok()?;
    let prefix = format!("opfuzz {VERSION} (");
    let mut packages = notes.get("v1")?.as_table()?.iter();
    packages.find_map(|(package, _)| Some(package.strip_prefix(&prefix)?.strip_suffix(')')?.into()))
}

fn from_source(source: &str) -> InlineTable {
    let built_in = env!("CARGO_MANIFEST_DIR");
    let is_checkout =
        Path::new(built_in).join("Cargo.toml").is_file() && !built_in.contains("/registry/src/");
    match source.split_once('+') {
        Some(("git", address)) => {
            let (address, commit) = address.rsplit_once('#').unwrap_or((address, "HEAD"));
            let address = address.split('?').next().unwrap_or(address);
            InlineTable::from_iter([("git", address), ("rev", commit)])
        }
        None | Some(("path", _)) if is_checkout => InlineTable::from_iter([("path", built_in)]),
        _ => InlineTable::from_iter([("version", VERSION)]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_to_install_gives_a_dependency_of_its_kind() {
        let written = |source| from_source(source).to_string();
        assert_eq!(
            written("git+file:///a/b?branch=x#12ab"),
            r#"{ git = "file:///a/b", rev = "12ab" }"#
        );
        assert_eq!(
            written("sparse+https://example.org/"),
            format!(r#"{{ version = "{VERSION}" }}"#)
        );
        assert!(written("path+file:///a").contains(env!("CARGO_MANIFEST_DIR")));
    }
}
