//! C types, and the way from an offset to the field that lies there.

use std::fmt::Write;
use std::ops::Range;

use smallvec::SmallVec;

pub type TypeId = usize;

pub struct Type {
    pub name: String,
    pub size: usize,
    pub shape: Shape,
}

pub enum Shape {
    Integer {
        is_signed: bool,
    },
    Character,
    Float,
    Enum(Vec<(i64, String)>),
    Pointer(Option<TypeId>),
    /// A flexible array has no length.
    Array(TypeId, Option<usize>),
    Struct(Vec<Member>),
    Union(Vec<Member>),
    Unknown,
}

pub struct Member {
    /// Empty if it is anonymous.
    pub name: String,
    /// `struct.member`, which names it in every LP and in every item of a collection.
    pub key: String,
    pub kind: TypeId,
    pub bit: usize,
    /// The width of a bit field.
    pub bits: Option<usize>,
}

#[derive(Default)]
pub struct Types(pub Vec<Type>);

#[derive(Clone, Copy)]
pub enum Step {
    Member(&'static Member),
    /// An index, and the array's length.
    Index(usize, usize),
    /// Where the type is not known.
    Byte(usize),
}

/// A value that has no parts, and its place in an object.
#[derive(Clone)]
pub struct Leaf {
    pub kind: Option<TypeId>,
    pub bits: Range<usize>,
    pub steps: SmallVec<Step, 4>,
    /// The bits of the innermost structure that it is in.
    pub record: Range<usize>,
}

impl Types {
    pub fn members(&self, kind: TypeId) -> &[Member] {
        match &self.0[kind].shape {
            Shape::Struct(members) | Shape::Union(members) => members,
            _ => &[],
        }
    }

    pub fn shape(&self, kind: Option<TypeId>) -> &Shape {
        kind.map_or(&Shape::Unknown, |kind| &self.0[kind].shape)
    }

    /// The one structure of this size, or the one whose name has a `hint`.
    pub fn guess(&self, size: usize, hints: &[&str]) -> Option<TypeId> {
        let is_ours = |name: &str| ["tw_", "opfuzz_", "_"].iter().any(|own| name.starts_with(own));
        let fitting = || {
            let all = self.0.iter().enumerate();
            all.filter(|(id, kind)| {
                kind.size == size && !self.members(*id).is_empty() && !is_ours(&kind.name)
            })
        };
        let only = |found: Vec<(TypeId, &Type)>| {
            let (id, first) = found.first()?;
            found.iter().all(|(_, other)| other.name == first.name).then_some(*id)
        };
        let is_hinted = |name: &str| hints.iter().any(|hint| name.to_lowercase().contains(hint));
        only(fitting().filter(|(_, kind)| is_hinted(&kind.name)).collect())
            .or_else(|| only(fitting().collect()))
    }

    /// What a pointer points to, if that is known.
    pub fn pointee(&self, pointer: Option<TypeId>) -> Option<TypeId> {
        match self.shape(pointer) {
            Shape::Pointer(target) => target.filter(|&target| self.0[target].size > 0),
            _ => None,
        }
    }

    /// Whether it is the node of a list or a tree.
    pub fn is_node(&self, kind: TypeId) -> bool {
        let targets =
            self.members(kind).iter().filter_map(|member| self.pointee(Some(member.kind)));
        targets.into_iter().any(|target| self.0[target].name == self.0[kind].name)
    }

    /// How many values of `kind` a block of `size` bytes holds, if it is an array of them.
    pub fn count_in(&self, kind: TypeId, size: usize) -> Option<usize> {
        let last = self.members(kind).last().map(|member| member.kind);
        let is_flexible = matches!(self.shape(last), Shape::Array(_, None));
        Some(size / self.0[kind].size.max(1)).filter(|&count| count > 1 && !is_flexible)
    }

    /// The leaf at `bit` of an object of `size` bytes, or `None` for padding. Of the members of a
    /// union, it takes a pointer if `is_pointer`.
    pub fn leaf(
        &'static self,
        (kind, size): (Option<TypeId>, usize),
        bit: usize,
        is_pointer: bool,
    ) -> Option<Leaf> {
        let mut leaf = Leaf { kind: None, bits: 0..0, steps: SmallVec::new(), record: 0..size * 8 };
        let Some(kind) = kind else { return Some(leaf.untyped(bit)) };
        let (item, mut start) = (self.0[kind].size.max(1) * 8, 0);
        if let Some(count) = self.count_in(kind, size) {
            leaf.steps.push(Step::Index(bit / item, count));
            start = bit / item * item;
        }
        match self.descend(kind, start, bit, is_pointer, &mut leaf) {
            false if bit - start >= item => Some(leaf.untyped(bit)),
            found => found.then_some(leaf),
        }
    }

    fn descend(
        &'static self,
        kind: TypeId,
        start: usize,
        bit: usize,
        is_pointer: bool,
        leaf: &mut Leaf,
    ) -> bool {
        let Type { size, shape, .. } = &self.0[kind];
        let (depth, record) = (leaf.steps.len(), leaf.record.clone());
        let found = match shape {
            &Shape::Array(item, length) => {
                let (width, length) = (self.0[item].size.max(1) * 8, length.unwrap_or(usize::MAX));
                let index = (bit - start) / width;
                leaf.steps.push(Step::Index(index, length));
                index < length && self.descend(item, start + index * width, bit, is_pointer, leaf)
            }
            Shape::Struct(members) | Shape::Union(members) => {
                let mut enter = |member: &'static Member, only_pointer: bool| {
                    let from = start + member.bit;
                    leaf.steps.truncate(depth);
                    leaf.steps.push(Step::Member(member));
                    leaf.record = start..start + size * 8;
                    let is_here = match member.bits {
                        _ if bit < from => false,
                        Some(bits) => {
                            (leaf.kind, leaf.bits) = (Some(member.kind), from..from + bits);
                            bit < from + bits
                        }
                        None => self.descend(member.kind, from, bit, is_pointer, leaf),
                    };
                    is_here && (!only_pointer || matches!(self.shape(leaf.kind), Shape::Pointer(_)))
                };
                match shape {
                    Shape::Union(_) => {
                        is_pointer && members.iter().any(|member| enter(member, true))
                            || members.iter().any(|member| enter(member, false))
                    }
                    _ => {
                        let after = members.partition_point(|member| start + member.bit <= bit);
                        after > 0 && enter(&members[after - 1], false)
                    }
                }
            }
            _ => {
                // The x87's long double fills 10 of its 16 bytes.
                let is_x87 = matches!(shape, Shape::Float) && *size == 16;
                let bits = if is_x87 && cfg!(target_arch = "x86_64") { 80 } else { size * 8 };
                (leaf.kind, leaf.bits) = (Some(kind), start..start + bits);
                bit < start + bits
            }
        };
        if !found {
            leaf.steps.truncate(depth);
            leaf.record = record;
        }
        found
    }
}

impl Leaf {
    fn untyped(mut self, bit: usize) -> Self {
        let start = bit / 32 * 32;
        self.steps = [Step::Byte(start / 8)].into_iter().collect();
        Self { kind: None, bits: start..start + 32, ..self }
    }

    pub fn members(&self) -> impl DoubleEndedIterator<Item = &'static Member> + '_ {
        self.steps.iter().filter_map(|step| match *step {
            Step::Member(member) if !member.name.is_empty() => Some(member),
            _ => None,
        })
    }

    pub fn indexes(&self) -> impl Iterator<Item = (usize, usize)> + '_ {
        self.steps.iter().filter_map(|step| match *step {
            Step::Index(index, length) => Some((index, length)),
            _ => None,
        })
    }

    /// Adds its steps to the path of a pointer, or to an empty one.
    pub fn extend(&self, path: &mut String) {
        let mut joint = if path.is_empty() { "" } else { "->" };
        for step in &self.steps {
            _ = match step {
                Step::Member(member) if member.name.is_empty() => continue,
                Step::Member(member) => write!(path, "{joint}{}", member.name),
                Step::Index(index, _) => write!(path, "[{index}]"),
                Step::Byte(byte) => write!(path, "{joint}(byte {byte})"),
            };
            joint = ".";
        }
        if self.steps.is_empty() {
            path.push_str(if path.is_empty() { "state" } else { "[0]" });
        }
    }
}

/// Up to 128 bits of `words`. What lies beyond them is zero.
pub fn bits_of(words: &[u64], bits: &Range<usize>) -> u128 {
    let word = |index: usize| u128::from(words.get(bits.start / 64 + index).copied().unwrap_or(0));
    let unmasked = (word(0) | word(1) << 64) >> (bits.start % 64);
    unmasked & u128::MAX >> (128 - bits.len().clamp(1, 128))
}
