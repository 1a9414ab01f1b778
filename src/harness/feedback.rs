//! Turns situations and abstract states into edges that any coverage-guided engine can see.

const SIDE: usize = 64;

/// How many distinct signals there are.
pub const SLOTS: usize = SIDE * SIDE;

/// Runs a function that only this slot runs.
#[cfg(fuzzing)]
pub fn signal(slot: usize) {
    #[inline(never)]
    fn edge<const ROW: usize, const COLUMN: usize>() {
        std::hint::black_box(ROW * SIDE + COLUMN);
    }
    macro_rules! table {
        ($($n:literal)*) => { table!(@rows [$($n)*] $($n)*) };
        (@rows $columns:tt $($row:literal)*) => { [$(table!(@row $row $columns)),*] };
        (@row $row:literal [$($column:literal)*]) => { [$(edge::<$row, $column>),*] };
    }
    static EDGES: [[fn(); SIDE]; SIDE] = table!(
        0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32
        33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63
    );
    EDGES[slot / SIDE % SIDE][slot % SIDE]();
}

/// Nothing watches coverage in this build.
#[cfg(not(fuzzing))]
#[inline]
pub fn signal(_slot: usize) {}
