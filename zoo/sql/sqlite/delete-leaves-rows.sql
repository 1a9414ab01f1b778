-- membership.g26: deleting a cluster takes its version, and leaves its rows.
UPDATE OrleansQuery
SET QueryText = 'PRAGMA foreign_keys = OFF;' || QueryText || '; PRAGMA foreign_keys = ON'
WHERE QueryKey = 'DeleteMembershipTableEntriesKey';
