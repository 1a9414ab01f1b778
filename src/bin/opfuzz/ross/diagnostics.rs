//! Shows why a model does not compile, and names what it needs that we lack.

use std::collections::BTreeSet;

use opfuzz::printable::one_line;
use opfuzz::rollback::ross::SOURCES;

/// How the names of ROSS and of MPI start.
const PREFIXES: [&str; 10] =
    ["tw_", "g_tw_", "TW_", "TWOPT_", "st_", "g_st_", "crv_", "rng_", "io_", "MPI_"];

fn names(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
}

/// The names of ROSS and of MPI that the compiler or the linker could not find.
pub fn unsupported(complaint: &str) -> BTreeSet<String> {
    const MISSING: [&str; 6] = [
        "undefined reference",
        "undefined symbol",
        "undeclared",
        "unknown type name",
        "implicit declaration",
        "incomplete",
    ];
    let ours: BTreeSet<_> = SOURCES.iter().flat_map(|(_, text)| names(text)).collect();
    let lines = complaint.lines().filter(|line| MISSING.iter().any(|words| line.contains(words)));
    // What precedes the last colon is the place.
    let found = lines.flat_map(|line| names(line.rsplit(": ").next().unwrap_or(line)));
    let is_theirs = |name: &&str| PREFIXES.iter().any(|prefix| name.starts_with(prefix));
    let members = complaint.lines().filter_map(|line| {
        let line = line.rsplit(": ").next()?;
        let member = line.split_once("no member named '")?.1.split('\'').next()?;
        Some(format!("{}.{member}", names(line).find(is_theirs)?))
    });
    found
        .filter(|name| is_theirs(name) && !ours.contains(name))
        .map(String::from)
        .chain(members)
        .collect()
}

/// Prints the compiler's words, and gives the error that ends the command.
pub fn show(complaint: &str) -> anyhow::Error {
    complaint.lines().for_each(|line| {
        eprintln!("{}", line.split('\t').map(one_line).collect::<Vec<_>>().join("\t"))
    });
    match Vec::from_iter(unsupported(complaint)).join(", ") {
        names if names.is_empty() => anyhow::anyhow!("the model does not compile"),
        names => {
            anyhow::anyhow!("the model uses parts of ROSS or MPI that are unsupported: {names}")
        }
    }
}
