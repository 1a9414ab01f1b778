//! Keeps a subject's text from acting on the terminal.

/// Escapes control characters, line breaks included, and those that reorder text.
pub fn one_line(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            safe.extend(c.escape_default());
        } else {
            safe.push(c);
        }
    }
    safe
}

/// As [`one_line`], with the middle left out if there are more than `width` characters.
pub fn clipped(text: &str, width: usize) -> String {
    let safe: Vec<char> = one_line(text).chars().collect();
    if safe.len() <= width {
        return safe.into_iter().collect();
    }
    let tail = width / 3;
    let head = width - tail - 1;
    safe[..head].iter().chain(&['…']).chain(&safe[safe.len() - tail..]).collect()
}

/// "1 step", "2 steps".
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// "1,234,567".
pub fn grouped(count: u64) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}
