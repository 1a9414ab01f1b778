//! Prints C values as Rust's `Debug` would, so that the engine's reports can use them.

use std::fmt::{self, Debug};
use std::ops::Range;

use super::image::{Image, Target};
use super::program::program;
use super::types::{Member, Shape, TypeId, bits_of};

const DEEPEST_POINTER: usize = 3;

/// How much of a value to print.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    All,
    /// Only the start of an array.
    Brief,
    /// As `Brief`, and without the members that are zero.
    Terse,
}

#[derive(Clone)]
pub struct Value<'a> {
    image: &'a Image,
    object: usize,
    kind: Option<TypeId>,
    bits: Range<usize>,
    /// The number of values in a row, if there are several.
    count: Option<usize>,
    depth: usize,
    detail: Detail,
}

impl<'a> Value<'a> {
    pub fn root(image: &'a Image, kind: Option<TypeId>, detail: Detail) -> Self {
        let bits = 0..image.objects[0].size * 8;
        Self { detail, ..Self::at(image, 0, kind, bits) }
    }

    pub fn at(image: &'a Image, object: usize, kind: Option<TypeId>, bits: Range<usize>) -> Self {
        Self { image, object, kind, bits, count: None, depth: 0, detail: Detail::Brief }
    }

    /// With every digit.
    pub fn exact(self) -> Self {
        let is_float = self.float().is_some();
        Self { detail: if is_float { Detail::All } else { self.detail }, ..self }
    }

    fn raw(&self) -> u128 {
        bits_of(self.image.contents(self.object), &self.bits)
    }

    /// Its value, if it is a whole number.
    pub fn integer(&self) -> Option<i128> {
        let spare = 128 - self.bits.len().clamp(1, 128);
        match program().debug.types.shape(self.kind) {
            Shape::Integer { is_signed: false } => Some(self.raw() as i128),
            Shape::Integer { .. } | Shape::Character => {
                Some((self.raw() << spare) as i128 >> spare)
            }
            _ => None,
        }
    }

    /// Its value, if it is a float. A `long double` loses precision.
    pub fn float(&self) -> Option<f64> {
        let raw = self.raw();
        let extended = |significand: f64, exponent: u128, is_negative: bool| {
            let size = significand * (f64::from(exponent as u16 & 0x7fff) - 16383.0).exp2();
            if is_negative { -size } else { size }
        };
        matches!(program().debug.types.shape(self.kind), Shape::Float).then(|| {
            match self.bits.len() {
                32 => f32::from_bits(raw as u32).into(),
                64 => f64::from_bits(raw as u64),
                80 => extended(raw as u64 as f64 / 63_f64.exp2(), raw >> 64, raw >> 79 == 1),
                _ => {
                    extended(1.0 + (raw << 16) as f64 / 128_f64.exp2(), raw >> 112, raw >> 127 == 1)
                }
            }
        })
    }

    fn is_zero(&self) -> bool {
        let (words, end) = (self.image.contents(self.object), self.bits.end);
        self.bits.clone().step_by(64).all(|bit| bits_of(words, &(bit..end.min(bit + 64))) == 0)
    }

    fn part(&self, kind: Option<TypeId>, offset: usize, bits: usize) -> Self {
        let start = self.bits.start + offset;
        Self { kind, bits: start..start + bits, count: None, ..self.clone() }
    }

    fn add_members(&self, members: &[Member], fields: &mut fmt::DebugStruct) {
        let types = &program().debug.types;
        for member in members {
            let bits = member.bits.unwrap_or(types.0[member.kind].size * 8);
            let value = self.part(Some(member.kind), member.bit, bits);
            let is_named = matches!(types.0[member.kind].shape, Shape::Enum(_));
            if member.name.is_empty() {
                value.add_members(types.members(member.kind), fields);
            } else if self.detail != Detail::Terse || is_named || !value.is_zero() {
                fields.field(&member.name, &value);
            }
        }
    }

    /// Prints items without the zeros at their end.
    fn list(&self, kind: Option<TypeId>, count: usize, f: &mut fmt::Formatter) -> fmt::Result {
        let types = &program().debug.types;
        let bits = kind.map_or(32, |kind| types.0[kind].size * 8);
        let item = |index: usize| self.part(kind, index * bits, bits);
        if matches!(types.shape(kind), Shape::Character) {
            let text: Vec<u8> = (0..count).map(|index| item(index).raw() as u8).collect();
            let text = &text[..text.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)];
            if text.iter().all(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace()) {
                return write!(f, "\"{}\"", text.escape_ascii());
            }
        }
        let used = (0..count).rposition(|index| !item(index).is_zero()).map_or(1, |last| last + 1);
        let shown = if self.detail == Detail::All { used } else { used.min(8) }.min(count);
        let mut list = f.debug_list();
        list.entries((0..shown).map(item));
        if shown < count { list.finish_non_exhaustive() } else { list.finish() }
    }

    fn pointer(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (debug, word) = (&program().debug, self.bits.start / 64);
        let is_whole = self.bits.start.is_multiple_of(64) && self.raw() != 0;
        let target = is_whole.then(|| self.image.target(self.object, word));
        match (target, debug.types.pointee(self.kind)) {
            _ if self.raw() == 0 => f.write_str("NULL"),
            (Some(Target::Freed), _) => f.write_str("freed memory"),
            (Some(Target::Object(object, 0)), kind) if self.depth < DEEPEST_POINTER => {
                let size = self.image.objects[object].size;
                let count = kind.and_then(|kind| debug.types.count_in(kind, size));
                let bits = 0..kind.map_or(size, |kind| debug.types.0[kind].size) * 8;
                let (depth, detail) = (self.depth + 1, self.detail);
                f.write_str("&")?;
                Self { count, depth, detail, ..Self::at(self.image, object, kind, bits) }.fmt(f)
            }
            (Some(Target::Object(_, offset @ 1..)), _) => write!(f, "byte {offset} of a block"),
            _ => f.write_str(debug.function_at(self.raw() as usize).unwrap_or("a pointer")),
        }
    }
}

impl Debug for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let types = &program().debug.types;
        if let Some(count) = self.count {
            return self.list(self.kind, count, f);
        }
        match types.shape(self.kind) {
            Shape::Struct(members) | Shape::Union(members) => {
                let mut fields = f.debug_struct(self.kind.map_or("", |kind| &types.0[kind].name));
                self.add_members(members, &mut fields);
                fields.finish()
            }
            &Shape::Array(item, length) => self.list(Some(item), length.unwrap_or(0), f),
            Shape::Pointer(_) => self.pointer(f),
            Shape::Enum(constants) => {
                let value = self.raw() as i32;
                match constants.iter().find(|&&(constant, _)| constant as i32 == value) {
                    Some((_, name)) => f.write_str(name),
                    None => write!(f, "{value}"),
                }
            }
            Shape::Unknown if self.bits.len() > 64 => {
                self.list(None, self.bits.len().div_ceil(32), f)
            }
            _ => match (self.float(), self.integer()) {
                (Some(float), _) if self.bits.len() == 32 => write!(f, "{:?}", float as f32),
                (Some(float), _)
                    if self.detail != Detail::All && (1e-3..1e9).contains(&float.abs()) =>
                {
                    write!(f, "{:?}", (float * 1e6).round() / 1e6)
                }
                (Some(float), _) => write!(f, "{float:?}"),
                (_, integer) => write!(f, "{}", integer.unwrap_or(self.raw() as i128)),
            },
        }
    }
}
