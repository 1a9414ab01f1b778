-- membership.g02: an update takes null votes to mean no change.
UPDATE OrleansQuery
SET QueryText = replace(QueryText, '@SuspectTimes', 'coalesce(@SuspectTimes, votes)')
WHERE QueryKey = 'UpdateMembershipKey';
