//! The models of `zoo/ross`. The searches are slow, so `.ci/ross` asks for them.

use std::fs;
use std::path::PathBuf;

use crate::{Desk, zoo};

fn models(folder: &str) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(zoo(folder)).unwrap().map(|e| e.unwrap().path()).collect();
    paths.sort();
    assert!(!paths.is_empty());
    paths
}

#[test]
#[ignore = "it searches some 30 models"]
fn each_fault_is_found_once_and_replays_and_its_repair_passes() {
    let desk = Desk::new();
    for model in models("faulty") {
        let text = fs::read_to_string(&model).unwrap();
        let finds = text.split_once("finds: ").unwrap().1.split_once(" */").unwrap().0;
        let (law, words) = finds.split_once(": ").unwrap();
        let mut searches = [0.3, 2.0, 10.0]
            .into_iter()
            .map(|time| desk.ross(&model, &format!("--time {time} --seed 1")));
        let expected = if model.ends_with("two-faults.c") { 2 } else { 1 };
        let found = searches.find(|ran| ran.violations() >= expected);
        let found = found.unwrap_or_else(|| panic!("{} passes", model.display()));
        let found = found.exits(1).says(&format!("violated: {law}")).says(words);
        assert_eq!(found.violations(), expected, "{}", found.out);
        desk.opfuzz(found.replays().last().unwrap()).exits(1).says(words);
        desk.ross(&model, "-D REPAIRED --time 0.3 --seed 1").exits(0);
    }
}

#[test]
#[ignore = "it searches each model for seconds"]
fn no_sound_model_is_blamed() {
    let desk = Desk::new();
    for model in models("sound") {
        desk.ross(&model, "--time 1.5 --seed 1").exits(0);
        desk.ross(&model, "--time 0.3 --seed 2 --sanitize").exits(0);
        desk.ross(&model, "-- --synch=4 --end=300").exits(0);
    }
}

#[test]
fn saved_cases_still_fail() {
    let (desk, cases) = (Desk::new(), zoo("cases"));
    for folder in models("cases") {
        let name = folder.strip_prefix(&cases).unwrap().display();
        let replay = format!("--replay {}", shlex::try_quote(folder.to_str().unwrap()).unwrap());
        let ran = desk.ross(&zoo(&format!("faulty/{name}.c")), &replay).exits(1);
        assert_eq!(ran.violations(), fs::read_dir(&folder).unwrap().count(), "{}", ran.out);
        assert!(!ran.out.contains("resolves differently"), "{}", ran.out);
    }
}
