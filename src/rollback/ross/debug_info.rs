//! What the compiler says about the model: its types, functions, globals and lines.

use std::cell::OnceCell;
use std::error::Error;
use std::fmt::{self, Display};
use std::ops::Range;

use addr2line::Context;
use addr2line::gimli::{self, AttributeValue, DwAt, EndianSlice, LittleEndian, UnitOffset};
use object::{Object, ObjectSection, ObjectSegment, ObjectSymbol, SymbolKind};
use rustc_hash::FxHashMap;

use super::types::{Member, Shape, Type, TypeId, Types};

type Reader = EndianSlice<'static, LittleEndian>;
type Entry = gimli::DebuggingInformationEntry<Reader>;

/// How the key of a global starts, which tells it from a field's.
pub const GLOBAL: &str = "global ";

pub fn has_global(keys: &[String]) -> bool {
    keys.iter().any(|key| key.starts_with(GLOBAL))
}

pub struct Global {
    /// [`GLOBAL`], and its name.
    pub key: String,
    pub range: Range<usize>,
}

/// What the pointers among a function's parameters and local variables point to.
#[derive(Default)]
pub struct Pointees {
    pub parameters: Vec<Option<TypeId>>,
    pub locals: Vec<TypeId>,
}

/// Addresses are those in memory.
pub struct DebugInfo {
    pub types: Types,
    pub globals: Vec<Global>,
    pub code: Range<usize>,
    pub writable: Vec<Range<usize>>,
    /// The constants that lie between 0 and 1.
    pub fractions: Vec<f64>,
    /// By name, which static functions may share.
    pointees: FxHashMap<String, Vec<Pointees>>,
    functions: Vec<(Range<usize>, &'static str)>,
    file: object::File<'static>,
    lines: OnceCell<Option<Context<Reader>>>,
}

#[derive(PartialEq)]
pub struct Place {
    file: String,
    line: u32,
    pub function: &'static str,
}

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{} in {}", self.file, self.line, self.function)
    }
}

fn dwarf(file: &object::File<'static>) -> gimli::Result<gimli::Dwarf<Reader>> {
    gimli::Dwarf::load(|id| {
        let data = file.section_by_name(id.name()).and_then(|section| section.data().ok());
        Ok(EndianSlice::new(data.unwrap_or_default(), LittleEndian))
    })
}

impl DebugInfo {
    /// Reads a library that is loaded so that the symbol `anchor.0` is at `anchor.1`.
    pub fn read(bytes: &'static [u8], anchor: (&str, usize)) -> Result<Self, Box<dyn Error>> {
        let file = object::File::parse(bytes)?;
        let base = anchor.1 - file.symbol_by_name(anchor.0).ok_or("no symbols")?.address() as usize;
        let range = |start: u64, size: u64| base + start as usize..base + (start + size) as usize;
        let segments = || file.segments().map(|s| (range(s.address(), s.size()), s.permissions()));
        let writable: Vec<_> = segments().filter(|s| s.1.writable()).map(|s| s.0).collect();
        let code = base..segments().map(|(range, _)| range.end).max().unwrap_or(base);

        let (mut functions, mut variables) = (Vec::new(), FxHashMap::default());
        for symbol in file.symbols() {
            let (place, name) = (range(symbol.address(), symbol.size()), symbol.name()?);
            match symbol.kind() {
                SymbolKind::Text => functions.push((place, name.split('.').next().unwrap_or(name))),
                _ if writable.iter().any(|segment| segment.contains(&place.start)) => {
                    variables.extend((!place.is_empty()).then_some((place.start, (place, name))));
                }
                _ => {}
            }
        }

        let (dwarf, mut found) = (dwarf(&file)?, Found::default());
        let mut units = dwarf.units();
        while let Some(header) = units.next()? {
            let unit = dwarf.unit(header)?;
            let unit = unit.unit_ref(&dwarf);
            UnitReader { unit, found: &mut found, known: FxHashMap::default() }.read()?;
        }
        let Found { mut types, pointees, globals } = found;
        complete(&mut types);

        let generators = variables.values().find(|(_, name)| *name == "opfuzz_generators");
        let generators =
            generators.map(|(place, _)| ("state of rand()".into(), place.start - base));
        let global = |(name, address): (String, usize)| {
            let range = variables.get(&(base + address))?.0.clone();
            Some(Global { key: format!("{GLOBAL}{name}"), range })
        };
        let mut globals: Vec<_> =
            globals.into_iter().chain(generators).filter_map(global).collect();
        globals.sort_by_key(|global| global.range.start);
        globals.dedup_by_key(|global| global.range.start);

        let constants = file.section_by_name(".rodata").and_then(|section| section.data().ok());
        let constants = constants.unwrap_or_default().as_chunks().0.iter();
        let fractions = constants.map(|&bytes| f64::from_le_bytes(bytes));
        let fractions = fractions.filter(|fraction| (1e-9..1.0).contains(fraction)).collect();
        let lines = OnceCell::new();
        Ok(Self { types, globals, code, writable, fractions, pointees, functions, file, lines })
    }

    pub fn function_at(&self, address: usize) -> Option<&'static str> {
        self.functions.iter().find(|(range, _)| range.contains(&address)).map(|&(_, name)| name)
    }

    pub fn pointees(&self, function: usize) -> &[Pointees] {
        self.function_at(function).and_then(|name| self.pointees.get(name)).map_or(&[], |all| all)
    }

    /// The line that a return address follows, if it is the model's own.
    pub fn place(&self, address: usize) -> Option<Place> {
        let function = self.function_at(address.checked_sub(1)?)?;
        let lines = self.lines.get_or_init(|| Context::from_dwarf(dwarf(&self.file).ok()?).ok());
        let location =
            lines.as_ref()?.find_location((address - 1 - self.code.start) as u64).ok()??;
        let file = location.file?.rsplit('/').next().filter(|&file| file != "ross.h")?;
        Some(Place { file: file.into(), line: location.line.unwrap_or(0), function })
    }

    /// Whether the last part of `path` names a member or a global.
    pub fn has_field(&self, path: &str) -> bool {
        let name = path.rsplit(['.', '>']).next().unwrap_or(path);
        let name = name.split('[').next().unwrap_or(name);
        let mut members = (0..self.types.0.len()).flat_map(|kind| self.types.members(kind));
        members.any(|member| member.name == name)
            || self.globals.iter().any(|global| global.key.strip_prefix(GLOBAL) == Some(name))
    }
}

/// Sizes the arrays, names the members, and finds what one file declares and another defines.
fn complete(types: &mut Types) {
    fn size(types: &Types, kind: TypeId) -> usize {
        match types.0[kind].shape {
            Shape::Array(item, length) => size(types, item) * length.unwrap_or(0),
            _ => types.0[kind].size,
        }
    }
    let defined = (0..types.0.len()).filter(|&kind| !types.members(kind).is_empty());
    let defined: FxHashMap<_, _> = defined.map(|kind| (types.0[kind].name.clone(), kind)).collect();
    for kind in 0..types.0.len() {
        types.0[kind].size = size(types, kind);
        if let Shape::Pointer(Some(target)) = types.0[kind].shape
            && types.0[target].size == 0
            && let Some(&definition) = defined.get(&types.0[target].name)
            && !types.0[target].name.is_empty()
        {
            types.0[kind].shape = Shape::Pointer(Some(definition));
        }
        if let Type { name, shape: Shape::Struct(members) | Shape::Union(members), .. } =
            &mut types.0[kind]
        {
            let joint = if name.is_empty() { "" } else { "." };
            members.iter_mut().for_each(|m| m.key = format!("{name}{joint}{}", m.name));
        }
    }
}

#[derive(Default)]
struct Found {
    types: Types,
    pointees: FxHashMap<String, Vec<Pointees>>,
    globals: Vec<(String, usize)>,
}

struct UnitReader<'a> {
    unit: gimli::UnitRef<'a, Reader>,
    found: &'a mut Found,
    known: FxHashMap<UnitOffset, TypeId>,
}

fn number(entry: &Entry, name: DwAt) -> Option<usize> {
    entry.attr_value(name)?.udata_value().map(|number| number as usize)
}

impl UnitReader<'_> {
    fn read(&mut self) -> gimli::Result<()> {
        let unit = self.unit;
        let (mut entries, mut function) = (unit.entries(), String::new());
        while let Some(entry) = entries.next_dfs()? {
            let depth = entry.depth();
            if depth == 1 {
                let is_function = entry.tag() == gimli::DW_TAG_subprogram;
                function = if is_function { self.name(entry) } else { String::new() };
                self.found.pointees.entry(function.clone()).or_default().push(Pointees::default());
            }
            let is_parameter = entry.tag() == gimli::DW_TAG_formal_parameter && depth == 2;
            if !is_parameter && entry.tag() != gimli::DW_TAG_variable {
                continue;
            }
            self.found.globals.extend(self.address(entry).map(|at| (self.name(entry), at)));
            let kind = self.type_of(entry);
            let pointee = match self.found.types.shape(kind) {
                &Shape::Pointer(target) => target,
                _ => None,
            };
            match self.found.pointees.get_mut(&function).and_then(|all| all.last_mut()) {
                Some(pointees) if is_parameter => pointees.parameters.push(pointee),
                Some(pointees) => pointees.locals.extend(pointee),
                None => {}
            }
        }
        Ok(())
    }

    fn name(&self, entry: &Entry) -> String {
        if let Some(AttributeValue::UnitRef(offset)) = entry.attr_value(gimli::DW_AT_specification)
        {
            return self.unit.entry(offset).map_or(String::new(), |declared| self.name(&declared));
        }
        let name = entry.attr_value(gimli::DW_AT_name).and_then(|n| self.unit.attr_string(n).ok());
        name.map_or(String::new(), |name| name.to_string_lossy().into())
    }

    fn address(&self, variable: &Entry) -> Option<usize> {
        let location = variable.attr_value(gimli::DW_AT_location)?.exprloc_value()?;
        match location.operations(self.unit.encoding()).next().ok()?? {
            gimli::Operation::Address { address } => Some(address as usize),
            gimli::Operation::AddressIndex { index } => {
                Some(self.unit.address(index).ok()? as usize)
            }
            _ => None,
        }
    }

    fn children(&self, parent: UnitOffset) -> gimli::Result<Vec<UnitOffset>> {
        let (mut tree, mut offsets) = (self.unit.entries_tree(Some(parent))?, Vec::new());
        let mut children = tree.root()?.children();
        while let Some(child) = children.next()? {
            offsets.push(child.entry().offset());
        }
        Ok(offsets)
    }

    fn add(&mut self, kind: Type) -> TypeId {
        self.found.types.0.push(kind);
        self.found.types.0.len() - 1
    }

    /// The type that `entry` has, without typedefs and qualifiers. `None` is `void`.
    fn type_of(&mut self, entry: &Entry) -> Option<TypeId> {
        let AttributeValue::UnitRef(offset) = entry.attr_value(gimli::DW_AT_type)? else {
            return None;
        };
        if let Some(&known) = self.known.get(&offset) {
            return Some(known);
        }
        let unit = self.unit;
        let entry = &unit.entry(offset).ok()?;
        let name = self.name(entry);
        if let gimli::DW_TAG_typedef
        | gimli::DW_TAG_const_type
        | gimli::DW_TAG_volatile_type
        | gimli::DW_TAG_restrict_type
        | gimli::DW_TAG_atomic_type = entry.tag()
        {
            let kind = self.type_of(entry)?;
            let known = &mut self.found.types.0[kind];
            if known.name.is_empty() {
                known.name = name;
            }
            return Some(kind);
        }
        let is_pointer = entry.tag() == gimli::DW_TAG_pointer_type;
        let size = number(entry, gimli::DW_AT_byte_size);
        let size = size.unwrap_or(if is_pointer { size_of::<usize>() } else { 0 });
        // Its members may point back to it.
        let kind = self.add(Type { name, size, shape: Shape::Unknown });
        self.known.insert(offset, kind);
        self.found.types.0[kind].shape = self.shape(entry).unwrap_or(Shape::Unknown);
        Some(kind)
    }

    fn shape(&mut self, entry: &Entry) -> Option<Shape> {
        let (unit, offsets) = (self.unit, self.children(entry.offset()).ok()?);
        let children = offsets.into_iter().filter_map(|offset| unit.unit.entry(offset).ok());
        Some(match entry.tag() {
            gimli::DW_TAG_pointer_type => Shape::Pointer(self.type_of(entry)),
            gimli::DW_TAG_base_type => match entry.attr_value(gimli::DW_AT_encoding)? {
                _ if self.name(entry) == "char" => Shape::Character,
                AttributeValue::Encoding(gimli::DW_ATE_float) => Shape::Float,
                AttributeValue::Encoding(gimli::DW_ATE_signed | gimli::DW_ATE_signed_char) => {
                    Shape::Integer { is_signed: true }
                }
                _ => Shape::Integer { is_signed: false },
            },
            gimli::DW_TAG_enumeration_type => {
                let constant = |child: Entry| {
                    let value = child.attr_value(gimli::DW_AT_const_value)?;
                    let value = value.udata_value().map(|v| v as i64).or(value.sdata_value())?;
                    Some((value, self.name(&child)))
                };
                Shape::Enum(children.filter_map(constant).collect())
            }
            gimli::DW_TAG_array_type => {
                let length = |range: Entry| {
                    let last = number(&range, gimli::DW_AT_upper_bound);
                    let count = number(&range, gimli::DW_AT_count).or_else(|| last?.checked_add(1));
                    count.filter(|&count| count > 0)
                };
                let (lengths, mut item): (Vec<_>, _) =
                    (children.map(length).collect(), self.type_of(entry)?);
                let (outermost, inner) = lengths.split_first()?;
                for &length in inner.iter().rev() {
                    let shape = Shape::Array(item, length);
                    item = self.add(Type { name: String::new(), size: 0, shape });
                }
                Shape::Array(item, *outermost)
            }
            gimli::DW_TAG_structure_type => {
                Shape::Struct(children.filter_map(|child| self.member(&child)).collect())
            }
            gimli::DW_TAG_union_type => {
                Shape::Union(children.filter_map(|child| self.member(&child)).collect())
            }
            _ => Shape::Unknown,
        })
    }

    fn member(&mut self, entry: &Entry) -> Option<Member> {
        let kind = (entry.tag() == gimli::DW_TAG_member).then(|| self.type_of(entry))??;
        let bits = number(entry, gimli::DW_AT_bit_size);
        let start = number(entry, gimli::DW_AT_data_member_location).unwrap_or(0) * 8;
        // The older form counts from the top of the bit field's unit.
        let from_top = entry.attr_value(gimli::DW_AT_bit_offset).and_then(|above| {
            let above = above.udata_value().map(|v| v as i64).or(above.sdata_value())?;
            let unit = number(entry, gimli::DW_AT_byte_size)? * 8;
            (start + unit - bits?).checked_add_signed(-above as isize)
        });
        let bit = number(entry, gimli::DW_AT_data_bit_offset).or(from_top).unwrap_or(start);
        Some(Member { name: self.name(entry), key: String::new(), kind, bit, bits })
    }
}
