//! What `init` adds to the manifests of the crate, its workspace and its fuzz crate.

use anyhow::{Context, Result};
use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table, Value, value};

use super::{Changes, Host, Kind, dependency, relative};

const FUZZ_MANIFEST: &str = r#"[package]
name = "NAME-fuzz"
version = "0.0.0"
edition = "2024"
publish = false

[package.metadata]
cargo-fuzz = true

[features]
default = ["libfuzzer"]

[dependencies]
"#;

/// Cases that failed are kept, since `cargo test` replays them.
const FUZZ_IGNORE: &str =
    "/target\n/corpus\n/coverage\n/hfuzz_*\n/artifacts/*/*\n!/artifacts/*/*.json\n";

pub fn plan(host: &Host, kind: Kind, changes: &mut Changes) -> Result<()> {
    let opfuzz = dependency::on_this_opfuzz();
    let own = changes.manifest(&host.folder, "")?;
    if own.get("dependencies").and_then(|table| table.get("opfuzz")).is_none() {
        add(own, "dev-dependencies", "opfuzz", opfuzz.clone())?;
    }

    let is_new = !host.fuzz.join("Cargo.toml").exists();
    let mut stands_alone = is_new;
    if is_new {
        changes.create(host.fuzz.join(".gitignore"), FUZZ_IGNORE);
        // As a member, it shares the workspace's lock file and patches.
        let workspace = changes.manifest(&host.workspace, "")?.get_mut("workspace");
        if let Some(workspace) = workspace.filter(|_| host.fuzz.starts_with(&host.workspace)) {
            let members = workspace["members"].or_insert(value(Array::new())).as_array_mut();
            members
                .context("`workspace.members` is not a list")?
                .push(relative(&host.workspace, &host.fuzz));
            stands_alone = false;
        }
    }

    let fuzz = changes.manifest(&host.fuzz, &FUZZ_MANIFEST.replace("NAME", &host.package.name))?;
    add(fuzz, "dependencies", "opfuzz", opfuzz)?;
    if host.package.targets.iter().any(|target| target.is_lib() || target.is_rlib()) {
        let path = InlineTable::from_iter([("path", relative(&host.fuzz, &host.folder))]);
        add(fuzz, "dependencies", &host.package.name, path)?;
    }
    add_engine_features(fuzz)?;
    kind.targets().iter().try_for_each(|(name, _)| add_binary(fuzz, name))?;
    if stands_alone {
        fuzz.insert("workspace", Table::new().into());
    }
    Ok(())
}

/// Leaves an existing entry as it is.
fn add<'a>(
    manifest: &'a mut DocumentMut,
    table: &str,
    key: &str,
    new: impl Into<Value>,
) -> Result<&'a mut Item> {
    let entries = manifest.entry(table).or_insert(Table::new().into()).as_table_like_mut();
    Ok(entries
        .with_context(|| format!("`{table}` is not a table"))?
        .entry(key)
        .or_insert(value(new)))
}

fn add_engine_features(manifest: &mut DocumentMut) -> Result<()> {
    let mut enable = |feature: &str, enables: &str| {
        let list = add(manifest, "features", feature, Array::new())?.as_array_mut();
        let list = list.with_context(|| format!("feature `{feature}` is not a list"))?;
        if list.iter().all(|entry| entry.as_str() != Some(enables)) {
            list.push(enables);
        }
        anyhow::Ok(())
    };
    enable("default", "libfuzzer")?;
    ["libfuzzer", "afl", "honggfuzz"]
        .iter()
        .try_for_each(|engine| enable(engine, &format!("opfuzz/{engine}")))
}

fn add_binary(manifest: &mut DocumentMut, name: &str) -> Result<()> {
    let binaries =
        manifest.entry("bin").or_insert(ArrayOfTables::new().into()).as_array_of_tables_mut();
    let binaries = binaries.context("the fuzz crate's `bin` is not written as [[bin]] tables")?;
    if binaries.iter().all(|binary| binary.get("name").and_then(Item::as_str) != Some(name)) {
        let mut binary =
            Table::from_iter([("name", name.into()), ("path", format!("fuzz_targets/{name}.rs"))]);
        binary.extend(["test", "doc", "bench"].map(|key| (key, false)));
        binaries.push(binary);
    }
    Ok(())
}
