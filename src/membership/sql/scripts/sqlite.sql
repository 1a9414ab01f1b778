-- A membership store for SQLite that keeps the whole contract.

CREATE TABLE OrleansQuery (QueryKey TEXT PRIMARY KEY, QueryText TEXT NOT NULL);

CREATE TABLE clusters (id TEXT PRIMARY KEY, version INTEGER NOT NULL DEFAULT 0) WITHOUT ROWID;

-- Times are text, which sorts as they do. The cascade needs PRAGMA foreign_keys = ON.
CREATE TABLE silos (
    cluster TEXT NOT NULL REFERENCES clusters ON DELETE CASCADE,
    address TEXT NOT NULL,
    port INTEGER NOT NULL,
    generation INTEGER NOT NULL,
    silo_name TEXT NOT NULL,
    host_name TEXT NOT NULL,
    status INTEGER NOT NULL,
    proxy_port INTEGER NOT NULL,
    votes TEXT,
    started TEXT NOT NULL,
    heartbeat TEXT NOT NULL,
    PRIMARY KEY (cluster, address, port, generation)
) WITHOUT ROWID;

-- A read is one statement, so it sees the rows and the version at one moment.
CREATE VIEW membership AS
SELECT c.id AS DeploymentId, c.version AS Version, s.address AS Address, s.port AS Port,
    s.generation AS Generation, s.silo_name AS SiloName, s.host_name AS HostName,
    s.status AS Status, s.proxy_port AS ProxyPort, s.votes AS SuspectTimes,
    s.started AS StartTime, s.heartbeat AS IAmAliveTime
FROM clusters c LEFT JOIN silos s ON s.cluster = c.id;

-- Each write is then one statement, and so is atomic with its new version.
CREATE TRIGGER inserted AFTER INSERT ON silos BEGIN
    UPDATE clusters SET version = version + 1 WHERE id = NEW.cluster;
END;

CREATE TRIGGER updated AFTER UPDATE OF status ON silos BEGIN
    UPDATE clusters SET version = version + 1 WHERE id = NEW.cluster;
END;

INSERT INTO OrleansQuery (QueryKey, QueryText) VALUES
('MembershipReadAllKey', '
    SELECT * FROM membership WHERE DeploymentId = @DeploymentId
'),
('MembershipReadRowKey', '
    SELECT c.id AS DeploymentId, c.version AS Version, s.address AS Address, s.port AS Port,
        s.generation AS Generation, s.silo_name AS SiloName, s.host_name AS HostName,
        s.status AS Status, s.proxy_port AS ProxyPort, s.votes AS SuspectTimes,
        s.started AS StartTime, s.heartbeat AS IAmAliveTime
    FROM clusters c LEFT JOIN silos s ON s.cluster = c.id
        AND s.address = @Address AND s.port = @Port AND s.generation = @Generation
    WHERE c.id = @DeploymentId
'),
('GatewaysQueryKey', '
    SELECT Address, ProxyPort, Generation FROM membership
    WHERE DeploymentId = @DeploymentId AND Status = @Status AND ProxyPort > 0
'),
('UpdateIAmAlivetimeKey', '
    UPDATE silos SET heartbeat = @IAmAliveTime
    WHERE cluster = @DeploymentId AND address = @Address AND port = @Port
        AND generation = @Generation
'),
('DeleteMembershipTableEntriesKey', '
    DELETE FROM clusters WHERE id = @DeploymentId
'),
('InsertMembershipVersionKey', '
    INSERT INTO clusters (id) VALUES (@DeploymentId) ON CONFLICT DO NOTHING;
    SELECT changes()
'),
('InsertMembershipKey', '
    INSERT INTO silos
    SELECT id, @Address, @Port, @Generation, @SiloName, @HostName, @Status, @ProxyPort, NULL,
        @StartTime, @IAmAliveTime
    FROM clusters WHERE id = @DeploymentId AND version = @Version
    ON CONFLICT DO NOTHING;
    SELECT changes()
'),
('UpdateMembershipKey', '
    UPDATE silos SET status = @Status, votes = @SuspectTimes,
        heartbeat = max(heartbeat, @IAmAliveTime)
    WHERE cluster = @DeploymentId AND address = @Address AND port = @Port
        AND generation = @Generation
        AND @Version = (SELECT version FROM clusters WHERE id = @DeploymentId);
    SELECT changes()
'),
('CleanupDefunctSiloEntriesKey', '
    DELETE FROM silos
    WHERE cluster = @DeploymentId AND status = 6
        AND started < @IAmAliveTime AND heartbeat < @IAmAliveTime
        AND NOT EXISTS (
            SELECT 1 FROM json_each(''["'' || replace(votes, ''|'', ''","'') || ''"]'')
            WHERE substr(value, instr(value, '','') + 1, 23) >= @IAmAliveTime)
');
