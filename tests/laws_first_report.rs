//! The page for new users shows the example's code, and the report that it gives.

const PAGE: &str = include_str!("../docs/first-report.md");
const EXAMPLE: &str = include_str!("../examples/first_report.rs");

fn blocks(language: &str) -> Vec<&'static str> {
    let opening = format!("{language}\n");
    PAGE.split("```").filter_map(|block| block.strip_prefix(&opening)).collect()
}

#[test]
fn the_pages_code_is_the_examples() {
    let code = blocks("rust");
    assert_eq!(code.len(), 3);
    code.iter().for_each(|block| assert!(EXAMPLE.contains(block), "{block}"));
}

#[expect(dead_code, reason = "the example's `main` would write a case file")]
#[path = "../examples/first_report.rs"]
mod example;

#[test]
fn the_pages_report_is_the_examples() {
    let laws = opfuzz::ot::laws::Laws::new(example::List);
    let summary = opfuzz::Harness::new("list", laws).without_case_files().seed(1).check().unwrap();
    let report = summary.violations[0].to_string();
    // How long the case was when it was found is up to the search.
    for line in report.lines().filter(|line| !line.contains("shrunk from")) {
        assert!(blocks("text")[0].contains(line), "{report}");
    }
}
