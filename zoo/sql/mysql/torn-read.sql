-- membership.g21: a read takes the version in one statement, and the rows in the next.
UPDATE OrleansQuery SET QueryText = '
    SET @seen = (SELECT version FROM clusters WHERE id = @DeploymentId);
    SELECT DeploymentId, Address, Port, Generation, SiloName, HostName, Status, ProxyPort,
        SuspectTimes, StartTime, IAmAliveTime, @seen AS Version
    FROM membership WHERE DeploymentId = @DeploymentId
' WHERE QueryKey = 'MembershipReadAllKey';
