//! Hands out characters so that, as far as possible, each can be told from all the others.

/// The source of one case's text. It remembers what it handed out, which lets a checker follow a
/// character by its value alone.
#[derive(Clone, Debug, Default)]
pub struct Alphabet {
    serials: usize,
    issued: Vec<char>,
}

const ASCII: &[u8] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
pub(super) const LETTERS: usize = ASCII.len();
const AWKWARD: [char; 12] = [
    ' ',
    '\n',
    '\r',
    '\t',
    '"',
    '\\',
    '\0',
    '\u{200d}',
    '\u{feff}',
    '\u{fffd}',
    '😀',
    '\u{10ffff}',
];

impl Alphabet {
    /// Every character handed out so far, in order.
    pub fn issued(&self) -> &[char] {
        &self.issued
    }

    pub(super) fn serial(&mut self) -> usize {
        self.serials += 1;
        self.serials - 1
    }

    pub(super) fn issue(&mut self, character: char) -> char {
        self.issued.push(character);
        character
    }

    fn cycle(&mut self, first: char, count: usize) -> char {
        let code = first as u32 + (self.issued.len() % count) as u32;
        self.issue(char::from_u32(code).expect("no block spans the surrogates"))
    }

    pub(super) fn ascii(&mut self) -> char {
        self.letter(self.issued.len() % LETTERS)
    }

    pub(super) fn letter(&mut self, index: usize) -> char {
        self.issue(ASCII[index].into())
    }

    pub(super) fn two_bytes(&mut self) -> char {
        self.cycle('\u{100}', 0x150)
    }

    pub(super) fn three_bytes(&mut self) -> char {
        self.cycle('\u{4e00}', 0x5200)
    }

    pub(super) fn astral(&mut self) -> char {
        self.cycle('\u{20000}', 0xe0000)
    }

    pub(super) fn combining(&mut self) -> char {
        self.cycle('\u{300}', 0x70)
    }

    pub(super) fn awkward(&mut self) -> char {
        self.issue(AWKWARD[self.issued.len() % AWKWARD.len()])
    }

    /// The latest ASCII letter or digit again.
    pub(super) fn repeat(&mut self) -> char {
        let recent = self.issued.iter().rev().take(8).find(|c| c.is_ascii_alphanumeric());
        self.issue(recent.copied().unwrap_or('a'))
    }

    pub(super) fn unique(&mut self) -> char {
        match self.issued.len() {
            count if count < ASCII.len() => self.ascii(),
            0..0x5200 => self.three_bytes(),
            _ => self.astral(),
        }
    }
}
