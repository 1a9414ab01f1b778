-- membership.g21: a read is two statements, and at READ COMMITTED each has a snapshot of its own.
UPDATE OrleansQuery SET QueryText = $$
    SELECT version, NULL AS StartTime FROM clusters WHERE id = @DeploymentId;
    SELECT * FROM membership WHERE DeploymentId = @DeploymentId
$$ WHERE QueryKey = 'MembershipReadAllKey';
