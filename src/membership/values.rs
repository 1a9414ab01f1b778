//! From intents to addresses, entries and times that keep the caller's duties and the profile.

use std::cmp::Reverse;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::intent::{Cutoff, Rise, Votes};
use super::{Address, Entry, Profile, Status, Time, Vote};
use crate::pick;

/// How many endpoints steps can name. Bulk inserts use those above.
pub const SILOS: usize = 12;

/// The first few differ only in their ports, or are prefixes of each other as text.
const ENDPOINTS: [([u8; 4], u16); SILOS] = [
    ([10, 0, 0, 1], 111),
    ([10, 0, 0, 2], 111),
    ([10, 0, 0, 1], 112),
    ([10, 0, 0, 1], 1111),
    ([10, 0, 0, 11], 111),
    ([110, 0, 0, 1], 111),
    ([10, 0, 0, 11], 11),
    ([10, 0, 0, 3], 11111),
    ([10, 0, 0, 3], 65535),
    ([192, 0, 2, 255], 1),
    ([10, 0, 0, 4], 111),
    ([10, 0, 0, 5], 111),
];
const FIRST_IPV6: usize = 10;
const VOTERS: [usize; 4] = [1, 0, 8, FIRST_IPV6];

const DAY: i64 = 86_400 * Time::SECOND;

/// Makes values that a store with this profile must keep exactly.
#[derive(Clone, Copy)]
pub struct Values(pub Profile);

impl Values {
    pub fn address(&self, silo: usize, generation: i32) -> Address {
        let bulk = || ((0x0a01_0001 + (silo - SILOS) as u32).to_be_bytes(), 111);
        let (octets, port) = ENDPOINTS.get(silo).copied().unwrap_or_else(bulk);
        let ip: IpAddr = match silo {
            FIRST_IPV6..SILOS if self.0.ipv6 => {
                Ipv6Addr::new(0x2001, 0xdb8, 0, 0, 0, 0, 0xa, octets[3].into()).into()
            }
            _ => Ipv4Addr::from(octets).into(),
        };
        Address { ip, port, generation }
    }

    /// A generation above `last`, which is 0 for an endpoint's first. Orleans's own are seconds
    /// since 2010.
    pub fn next_generation(last: i32, intent: u16) -> i32 {
        match intent % 8 {
            1 | 5 if last < 100_000_000 => last.max(1) * 10,
            2 => last + 2,
            7 => last.max(450_000_000) + 1,
            _ => last + 1,
        }
    }

    /// A length of time. Small intents are whole seconds; the rest have fractions, or span hours
    /// or days.
    pub fn span(&self, intent: u16) -> i64 {
        const FRACTIONS: [i64; 8] = [0, 1, 9, 10_000, 4_999_999, 5_000_000, 9_990_000, 9_999_999];
        let [low, high] = intent.to_le_bytes();
        let unit = match high >> 3 {
            8 | 9 => DAY / 24,
            10 => DAY,
            _ => Time::SECOND,
        };
        let ticks = i64::from(low % 64) * unit + FRACTIONS[usize::from(high % 8)];
        ticks - ticks % self.0.time_precision
    }

    pub fn time(&self, intent: u16) -> Time {
        Time::ORIGIN.plus(self.span(intent))
    }

    /// A new silo's entry, which has no votes.
    pub fn entry(&self, address: Address, status: Rise, fields: u16, times: [u16; 2]) -> Entry {
        let [style, numbers] = fields.to_le_bytes();
        let zone = |shift: u8| [0, 1, 7, i32::MAX][usize::from(numbers >> shift & 3)];
        let zone = |shift| if self.0.zones { zone(shift) } else { 0 };
        let has_role = self.0.role_name && fields != 0;
        Entry {
            address,
            status: status.0.unwrap_or(Status::Joining),
            votes: Vec::new(),
            proxy_port: [30_000, 0, 1, u16::MAX][usize::from(numbers & 3)],
            host_name: self.name("host", style),
            silo_name: self.name("silo", style.rotate_left(4)),
            role_name: if has_role { self.name("role", style ^ numbers) } else { String::new() },
            update_zone: zone(2),
            fault_zone: zone(4),
            start_time: self.time(times[0]),
            heartbeat: self.time(times[1]),
        }
    }

    fn name(&self, stem: &str, style: u8) -> String {
        let limit = self.0.max_name_chars.min(4096);
        let mut name = match style % 16 {
            1 => [stem, "-2.Example"].concat(),
            2 => [stem, "'s \"x\" \\"].concat(),
            3 => [stem, "|a,b@c;d:e/%_"].concat(),
            4 if self.0.unicode_names => [stem, "-é日本😀"].concat(),
            5 => stem.chars().cycle().take(limit).collect(),
            6 if self.0.unicode_names => "é".repeat(limit),
            _ => stem.into(),
        };
        if name.len() > limit {
            name = name.chars().take(limit).collect();
        }
        name
    }

    /// `entry` with a status that is no lower, and its votes changed.
    pub fn changed(&self, entry: &Entry, status: Rise, votes: Option<Votes>) -> Entry {
        let mut entry = entry.clone();
        entry.status = entry.status.max(status.0.unwrap_or(entry.status));
        let list = &mut entry.votes;
        list.sort_unstable();
        let mut vote = match votes {
            None => return entry,
            Some(Votes::Clear) => return Entry { votes: Vec::new(), ..entry },
            Some(Votes::Refresh { vote, later }) if !list.is_empty() => {
                let old = list.remove(pick(vote, list.len()));
                Vote { time: old.time.plus(Time::SECOND + self.span(later)), ..old }
            }
            Some(Votes::Add { voter, time } | Votes::Refresh { vote: voter, later: time }) => {
                Vote {
                    voter: self.address(VOTERS[pick(voter, VOTERS.len())], 1),
                    time: self.time(time),
                }
            }
        };
        list.truncate(self.0.max_votes - 1);
        // One voter may appear twice, but a store may well keep equal votes as one.
        while list.contains(&vote) {
            vote.time = vote.time.plus(Time::SECOND);
        }
        list.push(vote);
        entry
    }

    /// `None` stands for a cutoff after every generated time.
    pub fn cutoff<'a>(
        &self,
        cutoff: Option<Cutoff>,
        entries: impl Iterator<Item = &'a Entry>,
    ) -> Time {
        let near = |intent| {
            let ranked = |e: &'a Entry| e.times().map(|t| (e.status != Status::Dead, Reverse(t)));
            let mut times: Vec<_> = entries.flat_map(ranked).collect();
            times.sort_unstable();
            times.dedup();
            times.get(pick(intent, times.len())).map_or(Time::ORIGIN, |&(_, time)| time.0)
        };
        let unit = self.0.cutoff_precision;
        let time = match cutoff {
            None => Time::ORIGIN.plus(3653 * DAY),
            Some(Cutoff::Fixed(intent)) => self.time(intent),
            Some(Cutoff::At(intent)) => near(intent),
            Some(Cutoff::JustAfter(intent)) => near(intent).plus(unit),
            Some(Cutoff::JustBefore(intent)) => near(intent).plus(-unit),
        };
        time.plus(-time.ticks().rem_euclid(unit))
    }
}
