//! Streams against values measured from ROSS.
#![allow(clippy::excessive_precision)]

use opfuzz::rollback::Stream;

#[test]
fn streams_start_and_draw_as_in_ross() {
    let starts = [
        [11111111, 22222222, 33333333, 44444444],
        [2121435502, 1887977043, 897632862, 446466865],
        [1121417471, 489337073, 1896546154, 967177974],
    ];
    let draws = [
        [0.90587718250437343, 0.47279111812206831, 0.36845768553167524],
        [0.87071393243675543, 0.46094963871096417, 0.30366232076037525],
        [0.98702551549622475, 0.035515575637315625, 0.70750455435686521],
    ];
    for (index, number) in [0, 1, 1000].into_iter().enumerate() {
        let mut stream = Stream::new(number);
        assert_eq!(stream.parts(), starts[index]);
        assert_eq!([(); 3].map(|()| stream.uniform()), draws[index]);
    }
}

/// For 10,000 calls on stream 7: the first value, the draws made, and a digest of every bit.
#[test]
fn distributions_are_those_of_ross_to_the_bit() {
    type Call = fn(&mut Stream) -> f64;
    let cases: [(Call, f64, i64, u64); 16] = [
        (|s| s.uniform(), 0.062798380709730484, 10000, 0x7d3d16d59720da17),
        (|s| s.integer(-5, 1000000) as f64, 62793.0, 10000, 0xad2ae237eb4f8abd),
        (|s| s.integer(0, i64::MAX) as f64, 5.7921282859788851e17, 10000, 0x7fe7b276e61f03a1),
        (|s| s.integer(5, 4) as f64, 0.0, 0, 0),
        (|s| s.unsigned(3, u64::MAX) as f64, 1.158425657195777e18, 10000, 0xfd51f1126aff6713),
        (|s| s.exponential(2.5), 6.9195649767933078, 10000, 0xa8c87e8c6e167468),
        (|s| s.pareto(1.5, 3.0), 18.988425623143172, 10000, 0x29261ecbfb2e41aa),
        (|s| s.weibull(2.0, 1.7), 4.0796955244055191, 10000, 0x3d2593618b5f67b2),
        (|s| s.binomial(7, 0.3) as f64, 3.0, 70000, 0x4347484fdad414aa),
        (|s| s.geometric(0.2) as f64, 1.0, 50019, 0x04ffb1c620e6bf30),
        (|s| s.poisson(3.5) as f64, 1.0, 45046, 0x133679f1972683e6),
        (|s| s.gamma(2.5, 3.0), 1.9414176380188408, 24600, 0x7f19385989b100c2),
        (|s| s.gamma(1.0, 3.0), 8.3034779721519687, 10000, 0x4cab2ff71e5fca26),
        (|s| s.gamma(0.4, 3.0), 0.0041787325220787467, 25918, 0x8cce03633827950f),
        (|s| s.normal(1.0, 2.0), 1.3500122750015291, 10000, 0x4fbad7b5c21c8d8b),
        (|s| s.lognormal(0.5, 0.25), 1.7224566115802082, 10000, 0x8a1ffec8bfe11976),
    ];
    for (row, (call, first, draws, digest)) in cases.into_iter().enumerate() {
        let mut stream = Stream::new(7);
        let values: Vec<_> = (0..10000).map(|_| call(&mut stream)).collect();
        assert!((values[0] - first).abs() <= first * 1e-14, "row {row}: {}", values[0]);
        assert_eq!(stream.position(), draws, "row {row}");
        // The last bit of a logarithm or a power is the C library's, in ROSS as here.
        if cfg!(all(target_os = "linux", target_env = "gnu", target_arch = "x86_64")) {
            let bits = values.iter().fold(0, |all: u64, v| all.rotate_left(5) ^ v.to_bits());
            assert_eq!(bits, digest, "row {row}");
        }
    }
}

#[test]
fn any_number_of_draws_can_be_reversed() {
    for draws in [0, 1, 2, 15, 16, 17, 1000] {
        let mut stream = Stream::seeded([0, 5, u32::MAX, 7], 3);
        let start = stream.clone();
        stream.binomial(draws, 0.5);
        assert_eq!(stream == start, draws == 0);
        stream.reverse(draws);
        assert_eq!(stream, start);
    }
}

#[test]
fn only_the_reversible_normal_is_undone_by_stepping_back() {
    for (normal, undone) in
        [(Stream::normal as fn(&mut _, _, _) -> _, false), (Stream::reversible_normal, true)]
    {
        let mut stream = Stream::new(7);
        let first = normal(&mut stream, 1.0, 2.0);
        stream.reverse(2);
        assert_eq!(normal(&mut stream, 1.0, 2.0) == first, undone);
    }
}
