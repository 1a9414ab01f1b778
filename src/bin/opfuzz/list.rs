//! `opfuzz list`

use crate::project::Project;

pub fn run(project: &Project, json: bool) -> String {
    if json {
        serde_json::json!({ "targets": project.targets }).to_string()
    } else {
        project.targets.join("\n")
    }
}
