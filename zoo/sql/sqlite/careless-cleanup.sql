-- membership.g25: cleanup looks at nothing but the heartbeat, which is three faults.
UPDATE OrleansQuery SET QueryText = '
    DELETE FROM silos WHERE cluster = @DeploymentId AND heartbeat < @IAmAliveTime
' WHERE QueryKey = 'CleanupDefunctSiloEntriesKey';
