-- membership.g21: a read takes the version in one statement, and the rows in the next.
UPDATE OrleansQuery SET QueryText = '
    SELECT version AS Version, NULL AS StartTime FROM clusters WHERE id = @DeploymentId;
    SELECT * FROM membership WHERE DeploymentId = @DeploymentId
' WHERE QueryKey = 'MembershipReadAllKey';
