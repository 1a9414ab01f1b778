//! Keeps passwords out of what is printed.

/// `text` without the passwords of its URLs, and without the values of its `password=` settings.
pub fn without_passwords(text: &str) -> String {
    without_settings(text).split_inclusive(char::is_whitespace).map(without_userinfo).collect()
}

fn without_userinfo(word: &str) -> String {
    let stripped = || {
        let (scheme, rest) = word.split_once("://")?;
        let (userinfo, _) = rest.rsplit_once('@')?;
        let (user, _) = userinfo.split_once(':')?;
        Some(format!("{scheme}://{user}{}", &rest[userinfo.len()..]))
    };
    stripped().unwrap_or_else(|| word.into())
}

fn without_settings(text: &str) -> String {
    let lower = text.to_ascii_lowercase();
    let names = ["password=", "pwd=", "--password "];
    let found = names.iter().filter_map(|name| Some((lower.find(name)?, name.len()))).min();
    let Some((start, len)) = found else { return text.into() };
    let (before, value) = text.split_at(start + len);
    let in_url = text[..start].ends_with(['?', '&']);
    let end = match value.chars().next() {
        _ if in_url => value.find(|c: char| c == '&' || c.is_whitespace()),
        Some(quote @ ('"' | '\'')) => value[1..].find(quote).map(|at| at + 2),
        _ => value.find(|c: char| c == ';' || c.is_whitespace()),
    };
    let after = without_settings(&value[end.unwrap_or(value.len())..]);
    match after.strip_prefix('&') {
        _ if !in_url => format!("{before}***{after}"),
        Some(more) => format!("{}{more}", &text[..start]),
        None => format!("{}{after}", &text[..start - 1]),
    }
}

#[test]
fn passwords_go_and_the_rest_stays() {
    for (text, shown) in [
        ("postgres://user:s3:c@ret@db:5432/x", "postgres://user@db:5432/x"),
        ("a mysql://user:se/cr?et@db b", "a mysql://user@db b"),
        ("postgres://db:1?password=s@cret&user=ann", "postgres://db:1?user=ann"),
        ("postgres://db:1/x?user=ann&password=secret", "postgres://db:1/x?user=ann"),
        ("PGPASSWORD='se cret' host Pwd=secret;User=ann", "PGPASSWORD=*** host Pwd=***;User=ann"),
        ("host --password secret --port 1", "host --password *** --port 1"),
        ("postgres://user@db:5432/x", "postgres://user@db:5432/x"),
    ] {
        assert_eq!(without_passwords(text), shown);
    }
}
