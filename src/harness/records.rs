//! The byte format that engines see: the setup's record, then one record for each step.
//!
//! Records are separated rather than counted, so inserting or deleting a byte touches at most the
//! two records beside it.

use std::borrow::Cow;

/// Three, so that random bytes make many steps. None of these four bytes occurs in UTF-8, so a
/// case file is never taken for records.
const SEPARATORS: [u8; 3] = [0xf7, 0xf8, 0xf9];
const ESCAPE: u8 = 0xfa;
const ESCAPED_BIT: u8 = 0x80;

/// The records of `bytes`, still escaped. There is always at least one.
pub fn split(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let [a, b, c] = SEPARATORS;
    let mut start = 0;
    memchr::memchr3_iter(a, b, c, bytes).chain([bytes.len()]).map(move |end| {
        let record = &bytes[start..end];
        start = end + 1;
        record
    })
}

/// The inverse of [`split`], without the records that would not fit in `limit` bytes.
pub fn join<R: AsRef<[u8]>>(records: &[R], limit: usize) -> Vec<u8> {
    let mut bytes = records.first().map_or(Vec::new(), |setup| setup.as_ref().to_vec());
    bytes.truncate(limit);
    for record in records.iter().skip(1).map(AsRef::as_ref) {
        if bytes.len() + record.len() >= limit {
            break;
        }
        bytes.push(SEPARATORS[0]);
        bytes.extend_from_slice(record);
    }
    bytes
}

/// The input whose records have these contents.
pub fn encode(contents: impl IntoIterator<Item: AsRef<[u8]>>, limit: usize) -> Vec<u8> {
    join(&contents.into_iter().map(|content| escape(content.as_ref())).collect::<Vec<_>>(), limit)
}

pub fn escape(content: &[u8]) -> Vec<u8> {
    let mut record = Vec::with_capacity(content.len() + 8);
    for &byte in content {
        match byte {
            0xf7..=ESCAPE => record.extend([ESCAPE, byte ^ ESCAPED_BIT]),
            _ => record.push(byte),
        }
    }
    record
}

pub fn unescape(mut record: &[u8]) -> Cow<'_, [u8]> {
    let mut content = Vec::new();
    while let Some(at) = memchr::memchr(ESCAPE, record) {
        content.reserve(record.len());
        content.extend_from_slice(&record[..at]);
        content.extend(record.get(at + 1).map(|byte| byte ^ ESCAPED_BIT));
        record = record.get(at + 2..).unwrap_or_default();
    }
    if content.is_empty() {
        return Cow::Borrowed(record);
    }
    content.extend_from_slice(record);
    Cow::Owned(content)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn noise(rng: &mut fastrand::Rng, len: usize) -> Vec<u8> {
        (0..len).map(|_| if rng.bool() { rng.u8(0xf5..) } else { rng.u8(..) }).collect()
    }

    #[test]
    fn any_contents_survive_a_round_trip() {
        let mut rng = fastrand::Rng::with_seed(1);
        for count in 1..200 {
            let contents: Vec<_> = (0..count % 9 + 1).map(|i| noise(&mut rng, i * 3)).collect();
            let escaped: Vec<_> = contents.iter().map(|content| escape(content)).collect();
            let bytes = join(&escaped, usize::MAX);
            assert_eq!(split(&bytes).map(unescape).collect::<Vec<_>>(), contents);
        }
    }

    #[test]
    fn deleting_a_byte_spares_all_but_two_records() {
        let bytes = noise(&mut fastrand::Rng::with_seed(2), 200);
        let before: Vec<_> = split(&bytes).map(unescape).collect();
        for at in 0..bytes.len() {
            let shorter = [&bytes[..at], &bytes[at + 1..]].concat();
            let after: Vec<_> = split(&shorter).map(unescape).collect();
            let same = |(a, b): &(_, _)| a == b;
            let head = before.iter().zip(&after).take_while(same).count();
            let tail = before.iter().rev().zip(after.iter().rev()).take_while(same).count();
            assert!(head + tail + 2 >= before.len(), "byte {at}");
        }
    }
}
