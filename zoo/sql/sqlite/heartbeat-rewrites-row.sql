-- membership.linearizable or membership.g21: a heartbeat writes back the votes that it has read.
UPDATE OrleansQuery SET QueryText = '
    CREATE TEMP TABLE IF NOT EXISTS seen (one INTEGER PRIMARY KEY, votes TEXT);
    REPLACE INTO seen SELECT 1, votes FROM silos
    WHERE cluster = @DeploymentId AND address = @Address AND port = @Port
        AND generation = @Generation;
' || replace(QueryText, 'SET', 'SET votes = (SELECT votes FROM seen),')
WHERE QueryKey = 'UpdateIAmAlivetimeKey';
