//! Reads the counters that the compiler keeps for libFuzzer, one for each edge.

/// Counters are compared so many at a time.
const BLOCK: usize = 256;

#[derive(Default)]
pub struct Edges {
    counts: Vec<u8>,
    /// All ones for an edge that has not been reached.
    unseen: Vec<u8>,
}

impl Edges {
    /// Whether this input has reached an edge that no input had at an earlier call.
    pub fn take_news(&mut self) -> bool {
        copy_counters(&mut self.counts);
        self.counts.resize(self.counts.len().next_multiple_of(BLOCK), 0);
        self.unseen.resize(self.counts.len(), u8::MAX);
        // With few branches, since this code is instrumented too.
        let blocks = self.counts.as_chunks::<BLOCK>().0.iter();
        let news = blocks.zip(self.unseen.as_chunks::<BLOCK>().0).map(|(counts, unseen)| {
            counts.iter().zip(unseen).fold(0, |news, (count, unseen)| news | count & unseen)
        });
        let is_new = news.fold(0, |all, news| all | news) != 0;
        if is_new {
            let pairs = self.counts.iter().zip(&mut self.unseen);
            pairs.filter(|(count, _)| **count > 0).for_each(|(_, unseen)| *unseen = 0);
        }
        is_new
    }
}

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn copy_counters(copy: &mut Vec<u8>) {
    // The linker marks the ends of the section. This makes it exist in a build without counters.
    #[used]
    #[unsafe(link_section = "__sancov_cntrs")]
    static mut NO_COUNTERS: [u8; 0] = [];
    unsafe extern "C" {
        static __start___sancov_cntrs: u8;
        static __stop___sancov_cntrs: u8;
    }
    let (start, stop) = (&raw const __start___sancov_cntrs, &raw const __stop___sancov_cntrs);
    copy.resize(stop.addr() - start.addr(), 0);
    // SAFETY: the section is plain bytes, and `copy` is as long.
    unsafe { start.copy_to_nonoverlapping(copy.as_mut_ptr(), copy.len()) };
}

#[cfg(not(target_os = "linux"))]
fn copy_counters(_: &mut Vec<u8>) {}
