-- membership.g20: an update checks the version in one transaction, and writes in the next.
UPDATE OrleansQuery SET QueryText = '
    CREATE TEMP TABLE IF NOT EXISTS seen (one INTEGER PRIMARY KEY, version INTEGER);
    REPLACE INTO seen SELECT 1, version FROM clusters WHERE id = @DeploymentId;
    UPDATE silos SET status = @Status, votes = @SuspectTimes, heartbeat = @IAmAliveTime
    WHERE cluster = @DeploymentId AND address = @Address AND port = @Port
        AND generation = @Generation AND @Version = (SELECT version FROM seen);
    SELECT changes()
' WHERE QueryKey = 'UpdateMembershipKey';
