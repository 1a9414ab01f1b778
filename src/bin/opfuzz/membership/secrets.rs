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
    let (mut shown, mut rest) = (String::new(), text);
    while let Some((start, value)) =
        rest.char_indices().find_map(|(at, _)| Some((at, value_of(&rest[at..])?)))
    {
        shown += &rest[..start];
        let name = &rest[start..rest.len() - value.len()];
        let in_url = shown.ends_with(['?', '&']);
        let end = match value.chars().next() {
            _ if in_url => value.find(|c: char| c == '&' || c.is_whitespace()),
            Some(quote @ ('"' | '\'')) => value[1..].find(quote).map(|at| at + 2),
            _ => value.find(|c: char| c == ';' || c.is_whitespace()),
        };
        rest = &value[end.unwrap_or(value.len())..];
        match rest.strip_prefix('&') {
            _ if !in_url => shown.extend([name, "***"]),
            Some(more) => rest = more,
            None => _ = shown.pop(),
        }
    }
    shown + rest
}

/// If `text` starts with the name of a password: all from its value on.
fn value_of(text: &str) -> Option<&str> {
    let after = |name: &str| {
        let (start, rest) = text.split_at_checked(name.len())?;
        start.eq_ignore_ascii_case(name).then_some(rest)
    };
    if let Some(rest) = after("--password").filter(|rest| rest.starts_with(char::is_whitespace)) {
        return Some(rest.trim_start());
    }
    let rest = after("password").or_else(|| after("pwd"))?;
    // In a shell, what follows `PASSWORD= ` is the command.
    rest.strip_prefix('=').or_else(|| Some(rest.trim_start().strip_prefix('=')?.trim_start()))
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
        ("host --password \t secret", "host --password \t ***"),
        ("Host = é; Password = secret; Port = 1", "Host = é; Password = ***; Port = 1"),
        ("postgres://db?password=a&pwd=b", "postgres://db"),
        ("postgres://user@db:5432/x", "postgres://user@db:5432/x"),
    ] {
        assert_eq!(without_passwords(text), shown);
    }
}
