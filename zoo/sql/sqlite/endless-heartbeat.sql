-- membership.returns: a heartbeat counts for ever.
UPDATE OrleansQuery SET QueryText = '
    WITH RECURSIVE beats (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM beats)
    SELECT count(*) FROM beats
' WHERE QueryKey = 'UpdateIAmAlivetimeKey';
