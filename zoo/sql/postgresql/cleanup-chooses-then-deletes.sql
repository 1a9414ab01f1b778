-- membership.linearizable or membership.g21: a vote may come between cleanup's choice and its delete.
UPDATE OrleansQuery SET QueryText = $$
    DELETE FROM silos WHERE (cluster, address, port, generation) IN (
        SELECT cluster, address, port, generation FROM silos
        WHERE cluster = @DeploymentId AND status = 6
            AND greatest(started, heartbeat, latest_vote(votes)) < @IAmAliveTime)
$$ WHERE QueryKey = 'CleanupDefunctSiloEntriesKey';
