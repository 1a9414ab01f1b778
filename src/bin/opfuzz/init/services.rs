//! The files for ClusterFuzzLite and OSS-Fuzz.

use std::path::PathBuf;

use anyhow::Result;
use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, context};

use super::{Changes, Host, Options, relative};

pub fn plan(host: &Host, options: &Options, changes: &mut Changes) -> Result<()> {
    // Both services start from the repository's root.
    let is_root = |folder: &&std::path::Path| folder.join(".git").exists();
    let root = host.workspace.ancestors().find(is_root).unwrap_or(&host.workspace);
    let (package, fuzz) = (&host.package, relative(root, &host.fuzz));
    let contact = package
        .authors
        .iter()
        .find_map(|author| Some(author.split_once('<')?.1.trim_end_matches('>')));
    let mut environment = Environment::new();
    environment.set_syntax(SyntaxConfig::builder().keep_trailing_newline(true).build()?);
    let mut create = |path: PathBuf, template: &str, lite: bool| {
        let (name, fuzz) = (package.name.as_str(), fuzz.as_str());
        let (repository, homepage) = (package.repository.as_deref(), package.homepage.as_deref());
        let values = context! { name, fuzz, lite, repository, homepage, contact };
        environment.render_str(template, values).map(|text| changes.create(path, text))
    };
    for (wanted, folder, lite) in
        [(options.clusterfuzzlite, ".clusterfuzzlite", true), (options.oss_fuzz, "oss-fuzz", false)]
    {
        if wanted {
            create(
                root.join(folder).join("project.yaml"),
                include_str!("templates/project.yaml.jinja"),
                lite,
            )?;
            create(
                root.join(folder).join("Dockerfile"),
                include_str!("templates/Dockerfile.jinja"),
                lite,
            )?;
            create(
                root.join(folder).join("build.sh"),
                include_str!("templates/build.sh.jinja"),
                lite,
            )?;
        }
    }
    if options.clusterfuzzlite {
        changes.create(
            root.join(".github/workflows/clusterfuzzlite.yml"),
            include_str!("templates/clusterfuzzlite.yml"),
        );
    }
    if options.clusterfuzzlite || options.oss_fuzz {
        changes.create(host.fuzz.join("package.sh"), include_str!("templates/package.sh"));
    }
    Ok(())
}
