-- membership.g01: a read stops at 100 rows.
UPDATE OrleansQuery SET QueryText = QueryText || ' LIMIT 100'
WHERE QueryKey = 'MembershipReadAllKey';
