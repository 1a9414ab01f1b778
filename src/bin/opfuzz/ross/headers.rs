//! Puts our headers, and those that CMake would make, where the compiler will find them.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use anyhow::Result;
use opfuzz::rollback::ross::SOURCES;

use super::Options;

/// Parts of ROSS's header that a model may include by name.
const PARTS: [&str; 6] =
    ["ross-base.h", "ross-types.h", "ross-extern.h", "ross-random.h", "ross-inline.h", "tw-opts.h"];

/// Writes them to `folder`, and gives the compiler's flags.
pub fn prepare(options: &Options, folder: &Path) -> Result<Vec<OsString>> {
    let parts = PARTS.map(|name| (name, "#include \"ross.h\"\n"));
    for (name, text) in SOURCES.into_iter().chain(parts) {
        fs::write(folder.join(name), text)?;
    }
    let configured = folder.join("configured");
    fs::create_dir(&configured)?;
    let homes = options.files.iter().map(|file| Path::new(".").join(file).with_file_name(""));
    let homes: Vec<_> = homes.collect();
    let entries = homes.iter().chain(&options.include).flat_map(fs::read_dir).flatten().flatten();
    for template in entries.map(|entry| entry.path()) {
        if let Some(name) =
            template.file_name().and_then(|name| name.to_str()?.strip_suffix(".h.in"))
            && let Ok(text) = fs::read(&template)
        {
            fs::write(
                configured.join(format!("{name}.h")),
                configure(&String::from_utf8_lossy(&text)),
            )?;
        }
    }
    // Ours come first, in case a folder of the user's has ROSS's own.
    let first = [folder].into_iter().chain(options.include.iter().map(|folder| &**folder));
    let last = homes.iter().chain([&configured]).map(|folder| ("-idirafter", &**folder));
    let flags = first.map(|folder| ("-I", folder)).chain(last);
    Ok(flags.flat_map(|(flag, folder)| [flag.into(), folder.into()]).collect())
}

/// What CMake's `configure_file` gives when no variable is set.
fn configure(template: &str) -> String {
    let line = |line: &str| {
        let line = line.trim_start_matches('\u{feff}');
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["#cmakedefine01", name] => format!("#define {name} 0\n"),
            ["#cmakedefine", ..] => "\n".into(),
            _ if line.matches('@').count().is_multiple_of(2) => {
                line.split('@').step_by(2).chain(["\n"]).collect()
            }
            _ => format!("{line}\n"),
        }
    };
    template.lines().map(line).collect()
}
