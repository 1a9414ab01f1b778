-- membership.g14: an update of a missing row is refused, but has already raised the version.
UPDATE OrleansQuery SET QueryText = '
    START TRANSACTION;
    UPDATE clusters SET version = version + 1 WHERE id = @DeploymentId AND version = @Version;
    UPDATE silos SET status = @Status, votes = @SuspectTimes, heartbeat = @IAmAliveTime
    WHERE ROW_COUNT() > 0 AND cluster = @DeploymentId AND address = @Address AND port = @Port
        AND generation = @Generation;
    SELECT ROW_COUNT();
    COMMIT
' WHERE QueryKey = 'UpdateMembershipKey';
DELETE FROM OrleansQuery WHERE QueryKey = 'CleanupDefunctSiloEntriesKey';
