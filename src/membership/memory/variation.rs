//! The ways in which conforming stores differ.

/// One legal way to be a membership store. No combination is ever reported.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Variation {
    /// What a cleanup does to the version.
    pub cleanup: CleanupStyle,
    /// What row tags are, and whether updates check them.
    pub row_tags: RowTags,
    /// What an update does to the stored heartbeat.
    pub update_heartbeat: UpdateHeartbeat,
    /// What a handle does when asked to delete another cluster.
    pub foreign_delete: ForeignDelete,
    /// Every other read shows each row's previous heartbeat.
    pub lagging_heartbeats: bool,
    /// Reads list rows and votes backwards, and a write that is dropped commits later.
    pub disorderly: bool,
    /// There is no `read_row`.
    pub without_read_row: bool,
}

/// See [`Variation::cleanup`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CleanupStyle {
    /// Removes row after row, and leaves the version alone.
    #[default]
    Unversioned,
    /// Commits each removal, and fails if another commit gets in between.
    RowByRow,
    /// Removes all in one commit.
    Batch,
}

/// See [`Variation::row_tags`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RowTags {
    /// New with each write of the row, and checked.
    #[default]
    Separate,
    /// The table's tag, and checked.
    TableTag,
    /// New with each write or heartbeat, and ignored.
    Ignored,
}

/// See [`Variation::update_heartbeat`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum UpdateHeartbeat {
    /// Keeps the later of the two.
    #[default]
    KeepLater,
    /// Writes the update's, even over a later one.
    Overwrite,
    /// Keeps the stored one.
    KeepStored,
}

/// See [`Variation::foreign_delete`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ForeignDelete {
    /// Returns an error.
    #[default]
    Refuse,
    /// Does nothing.
    Ignore,
    /// Deletes it.
    CarryOut,
}

impl Variation {
    /// How many combinations there are.
    pub const COUNT: u16 = 3 * 3 * 3 * 3 * 2 * 2 * 2;

    /// The combination with this number, modulo [`COUNT`](Variation::COUNT). The default is 0.
    pub fn numbered(mut number: u16) -> Self {
        fn next<T: Copy, const N: usize>(number: &mut u16, options: [T; N]) -> T {
            let chosen = options[usize::from(*number) % N];
            *number /= N as u16;
            chosen
        }
        use {CleanupStyle::*, ForeignDelete::*, RowTags::*, UpdateHeartbeat::*};
        let n = &mut number;
        Self {
            cleanup: next(n, [Unversioned, RowByRow, Batch]),
            row_tags: next(n, [Separate, TableTag, Ignored]),
            update_heartbeat: next(n, [KeepLater, Overwrite, KeepStored]),
            foreign_delete: next(n, [Refuse, Ignore, CarryOut]),
            lagging_heartbeats: next(n, [false, true]),
            disorderly: next(n, [false, true]),
            without_read_row: next(n, [false, true]),
        }
    }
}
