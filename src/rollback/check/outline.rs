//! Reads printed values as trees, to show them on one line or to name the fields that differ.
//!
//! It understands `{:#?}`, and any other text with a field on each line.

use rustc_hash::FxHashMap;

/// A list this short is easier to read whole than item by item.
const SHORT_LIST: usize = 60;

#[derive(Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Node<'a> {
    /// A field's name or a map's key. Empty for an item of a list.
    label: &'a str,
    /// The value, or all of it up to its opening bracket.
    head: &'a str,
    children: Vec<Node<'a>>,
}

fn closer(head: &str) -> Option<char> {
    "{[(".find(head.chars().last()?).map(|index| ['}', ']', ')'][index])
}

/// Splits `name: value` or `name = value`.
fn split_label(line: &str) -> (&str, &str) {
    let quoted = line.strip_prefix('"').map(|rest| rest.find("\": ").map(|end| end + 2));
    let separator = || [": ", " = "].iter().filter_map(|separator| line.find(separator)).min();
    match quoted.unwrap_or_else(|| separator().filter(|&at| !line[..at].contains(['{', '(']))) {
        Some(at) => (&line[..at], line[at..].trim_start()[1..].trim_start()),
        None => ("", line),
    }
}

fn parse(text: &str) -> Node<'_> {
    fn close(open: &mut Vec<Node>) {
        if let [.., parent, node] = &mut open[..] {
            // The order of a hash set's items means nothing.
            if node.head == "{" && node.children.iter().all(|child| child.label.is_empty()) {
                node.children.sort();
            }
            parent.children.push(std::mem::take(node));
            open.pop();
        }
    }
    let mut open = vec![Node::default()];
    for line in text.lines() {
        let mut line = line.trim().trim_end_matches([',', ';']);
        if let Some(rest) = line.strip_prefix(['}', ']', ')']).filter(|_| open.len() > 1) {
            close(&mut open);
            line = rest.trim_start_matches([':', ' ']);
        }
        if !line.is_empty() {
            let (label, head) = split_label(line);
            open.push(Node { label, head, children: Vec::new() });
            if closer(head).is_none() {
                close(&mut open);
            }
        }
    }
    while open.len() > 1 {
        close(&mut open);
    }
    open.swap_remove(0)
}

impl Node<'_> {
    fn value(&self) -> String {
        let entry = |child: &Node| match child.label {
            "" => child.value(),
            label => format!("{label}: {}", child.value()),
        };
        let (head, items) = (self.head, self.children.iter().map(entry).collect::<Vec<_>>());
        match closer(head) {
            Some('}') if head != "{" => format!("{head} {} }}", items.join(", ")),
            Some(closer) => format!("{head}{}{closer}", items.join(", ")),
            None => format!("{head}{}", items.join(", ")),
        }
    }

    /// The children by label, if each has one of its own.
    fn fields(&self) -> Option<FxHashMap<&str, &Self>> {
        let labelled = self.children.iter().filter(|child| !child.label.is_empty());
        let fields: FxHashMap<_, _> = labelled.map(|child| (child.label, child)).collect();
        (fields.len() == self.children.len()).then_some(fields)
    }

    /// The path of a child, given this node's.
    fn path_to(&self, path: &str, index: usize, child: &Node) -> String {
        let dot = if path.is_empty() { "" } else { "." };
        match (child.label, self.head) {
            ("", "" | "{") => path.into(),
            ("", head) if head.ends_with('(') && self.children.len() == 1 => path.into(),
            ("", head) if head.ends_with('(') => format!("{path}{dot}{index}"),
            ("", _) => format!("{path}[{index}]"),
            (key, "{") => format!("{path}[{key}]"),
            (name, _) => format!("{path}{dot}{name}"),
        }
    }
}

/// A printed value on one line.
pub fn one_line(text: &str) -> String {
    if text.trim().contains('\n') { parse(text).value() } else { text.trim().into() }
}

/// One line of a diff.
#[derive(Debug)]
pub struct Change {
    /// `-` for the expected value, `+` for the actual one.
    pub sign: char,
    pub path: String,
    pub value: String,
}

/// The parts of two printed values that differ.
pub fn changes(expected: &str, actual: &str) -> Vec<Change> {
    let mut diff = Diff(Vec::new());
    diff.nodes("", &parse(expected), &parse(actual));
    diff.0
}

struct Diff(Vec<Change>);

impl Diff {
    fn add(&mut self, sign: char, path: &str, node: &Node) {
        self.0.push(Change { sign, path: path.into(), value: node.value() });
    }

    fn nodes(&mut self, path: &str, old: &Node, new: &Node) {
        if old.head == new.head && old.children == new.children {
            return;
        }
        let is_short_list = || {
            let is_flat = |node: &Node| node.children.iter().all(|item| item.children.is_empty());
            let is_short = |node: &Node| is_flat(node) && node.value().len() <= SHORT_LIST;
            old.head == "[" && is_short(old) && is_short(new)
        };
        // An empty collection prints as a leaf.
        let opens_alike =
            old.head.trim_end_matches(['}', ']']) == new.head.trim_end_matches(['}', ']']);
        if !opens_alike
            || old.head != new.head && old.children.len() + new.children.len() == 0
            || is_short_list()
        {
            self.add('-', path, old);
            self.add('+', path, new);
        } else if let (Some(old_fields), Some(new_fields)) = (old.fields(), new.fields()) {
            for child in &old.children {
                let path = old.path_to(path, 0, child);
                match new_fields.get(child.label) {
                    Some(other) => self.nodes(&path, child, other),
                    None => self.add('-', &path, child),
                }
            }
            for child in new.children.iter().filter(|c| !old_fields.contains_key(c.label)) {
                self.add('+', &new.path_to(path, 0, child), child);
            }
        } else {
            self.items(path, old, new);
        }
    }

    /// Compares what lies between the common start and the common end of two lists.
    fn items(&mut self, path: &str, old: &Node, new: &Node) {
        let (a, b) = (&old.children, &new.children);
        let start = a.iter().zip(b).take_while(|(a, b)| a == b).count();
        let ends = a[start..].iter().rev().zip(b[start..].iter().rev());
        let end = ends.take_while(|(a, b)| a == b).count();
        if a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.label == b.label) {
            for index in start..a.len() - end {
                self.nodes(&old.path_to(path, index, &a[index]), &a[index], &b[index]);
            }
            return;
        }
        for (sign, list) in [('-', old), ('+', new)] {
            for (index, item) in
                list.children[..list.children.len() - end].iter().enumerate().skip(start)
            {
                self.add(sign, &list.path_to(path, index, item), item);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, HashMap, HashSet};
    use std::fmt::Debug;

    use super::*;

    #[derive(Clone, Debug, Default)]
    struct Job {
        size: u32,
        route: Option<(u8, u8)>,
    }

    #[derive(Clone, Debug, Default)]
    struct Server {
        queue: Vec<Job>,
        order: Vec<u8>,
        owed: BTreeMap<&'static str, i32>,
    }

    fn text_diff(old: &str, new: &str) -> Vec<String> {
        changes(old, new).iter().map(|c| format!("{}{}={}", c.sign, c.path, c.value)).collect()
    }

    fn diff<T: Debug>(old: &T, new: &T) -> Vec<String> {
        text_diff(&format!("{old:#?}"), &format!("{new:#?}"))
    }

    fn server() -> Server {
        let queue = (0..3).map(|size| Job { size, route: Some((1, 2)) }).collect();
        Server { queue, order: vec![1, 2], owed: BTreeMap::new() }
    }

    #[test]
    fn changes_are_named_by_their_paths() {
        let mut new = server();
        (new.queue[1].size, new.queue[2].route) = (9, Some((1, 3)));
        new.order.reverse();
        new.owed.insert("a: b", 0);
        let expected = [
            "-queue[1].size=1",
            "+queue[1].size=9",
            "-queue[2].route.1=2",
            "+queue[2].route.1=3",
            "-order=[1, 2]",
            "+order=[2, 1]",
            "+owed[\"a: b\"]=0",
        ];
        assert_eq!(diff(&server(), &new), expected);
    }

    #[test]
    fn a_missing_item_does_not_disturb_those_after_it() {
        let mut new = server();
        new.queue.remove(0);
        assert_eq!(diff(&server(), &new), ["-queue[0]=Job { size: 0, route: Some((1, 2)) }"]);
    }

    #[test]
    fn the_order_of_hashed_collections_is_ignored() {
        let map = |odd| (0..50).map(|key| (key, key == odd)).collect::<HashMap<_, _>>();
        assert_eq!(diff(&map(-1), &map(7)), ["-[7]=false", "+[7]=true"]);
        assert_eq!(diff(&(0..50).collect::<HashSet<_>>(), &(0..51).collect()), ["+=50"]);
    }

    #[test]
    fn text_in_the_style_of_c_is_understood() {
        let print = |planes| format!("struct airport {{\n  id = 1;\n  planes = {planes};\n}};\n");
        assert_eq!(text_diff(&print(4), &print(3)), ["-planes=4", "+planes=3"]);
        assert_eq!(text_diff("a = 1\nb = 2", "a = 1\nb = 3"), ["-b=2", "+b=3"]);
    }

    #[test]
    fn one_line_is_as_plain_debug_prints() {
        assert_eq!(one_line(&format!("{:#?}", server())), format!("{:?}", server()));
    }

    #[test]
    fn no_text_makes_it_panic() {
        let mut rng = fastrand::Rng::with_seed(1);
        let pieces = ["{", "}", "[", "]", "(", ")", "\n", "\n", ": ", " = ", "\"", "é", ",", "a"];
        let mut text = || (0..20).map(|_| pieces[rng.usize(..pieces.len())]).collect::<String>();
        for _ in 0..5000 {
            let (old, new) = (text(), text());
            changes(&old, &new);
            assert!(changes(&old, &old).is_empty() && !one_line(&new).contains('\n'));
        }
    }
}
