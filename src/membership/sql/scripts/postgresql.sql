-- A membership store for PostgreSQL that keeps the whole contract.

CREATE TABLE OrleansQuery (QueryKey text PRIMARY KEY, QueryText text NOT NULL);

CREATE TABLE clusters (id text PRIMARY KEY, version integer NOT NULL DEFAULT 0);

CREATE TABLE silos (
    cluster text NOT NULL REFERENCES clusters ON DELETE CASCADE,
    address text NOT NULL,
    port integer NOT NULL,
    generation integer NOT NULL,
    silo_name text NOT NULL,
    host_name text NOT NULL,
    status integer NOT NULL,
    proxy_port integer NOT NULL,
    votes text,
    started timestamptz NOT NULL,
    heartbeat timestamptz NOT NULL,
    PRIMARY KEY (cluster, address, port, generation)
);

-- A read is one statement, so it sees the rows and the version at one moment.
CREATE VIEW membership AS
SELECT c.id AS DeploymentId, c.version AS Version, s.address AS Address, s.port AS Port,
    s.generation AS Generation, s.silo_name AS SiloName, s.host_name AS HostName,
    s.status AS Status, s.proxy_port AS ProxyPort, s.votes AS SuspectTimes,
    s.started AS StartTime, s.heartbeat AS IAmAliveTime
FROM clusters c LEFT JOIN silos s ON s.cluster = c.id;

-- Whether the cluster is at this version. If so, other writers wait until the caller commits.
CREATE FUNCTION claim(cluster_id text, expected integer) RETURNS boolean AS $$
BEGIN
    PERFORM FROM clusters WHERE id = cluster_id AND version = expected FOR UPDATE;
    RETURN FOUND;
END
$$ LANGUAGE plpgsql;

CREATE FUNCTION latest_vote(votes text) RETURNS timestamptz AS $$
    SELECT coalesce(max(split_part(vote, ',', 2)::timestamptz), '-infinity')
    FROM unnest(string_to_array(votes, '|')) AS vote
$$ LANGUAGE sql STABLE;

INSERT INTO OrleansQuery (QueryKey, QueryText) VALUES
('MembershipReadAllKey', $$
    SELECT * FROM membership WHERE DeploymentId = @DeploymentId
$$),
('MembershipReadRowKey', $$
    SELECT c.id AS DeploymentId, c.version AS Version, s.address AS Address, s.port AS Port,
        s.generation AS Generation, s.silo_name AS SiloName, s.host_name AS HostName,
        s.status AS Status, s.proxy_port AS ProxyPort, s.votes AS SuspectTimes,
        s.started AS StartTime, s.heartbeat AS IAmAliveTime
    FROM clusters c LEFT JOIN silos s ON s.cluster = c.id
        AND s.address = @Address AND s.port = @Port AND s.generation = @Generation
    WHERE c.id = @DeploymentId
$$),
('GatewaysQueryKey', $$
    SELECT Address, ProxyPort, Generation FROM membership
    WHERE DeploymentId = @DeploymentId AND Status = @Status AND ProxyPort > 0
$$),
('UpdateIAmAlivetimeKey', $$
    UPDATE silos SET heartbeat = @IAmAliveTime
    WHERE cluster = @DeploymentId AND address = @Address AND port = @Port
        AND generation = @Generation
$$),
('DeleteMembershipTableEntriesKey', $$
    DELETE FROM clusters WHERE id = @DeploymentId
$$),
('InsertMembershipVersionKey', $$
    WITH created AS (
        INSERT INTO clusters (id) VALUES (@DeploymentId) ON CONFLICT DO NOTHING RETURNING id)
    SELECT count(*) FROM created
$$),
('InsertMembershipKey', $$
    WITH written AS (
        INSERT INTO silos
        SELECT @DeploymentId, @Address, @Port, @Generation, @SiloName, @HostName, @Status,
            @ProxyPort, NULL, @StartTime, @IAmAliveTime
        WHERE claim(@DeploymentId, @Version)
        ON CONFLICT DO NOTHING RETURNING cluster
    ), raised AS (
        UPDATE clusters SET version = version + 1
        WHERE id = (SELECT cluster FROM written) RETURNING id)
    SELECT count(*) FROM raised
$$),
('UpdateMembershipKey', $$
    WITH written AS (
        UPDATE silos SET status = @Status, votes = @SuspectTimes,
            heartbeat = greatest(heartbeat, @IAmAliveTime)
        WHERE cluster = @DeploymentId AND address = @Address AND port = @Port
            AND generation = @Generation AND (SELECT claim(@DeploymentId, @Version))
        RETURNING cluster
    ), raised AS (
        UPDATE clusters SET version = version + 1
        WHERE id = (SELECT cluster FROM written) RETURNING id)
    SELECT count(*) FROM raised
$$),
('CleanupDefunctSiloEntriesKey', $$
    DELETE FROM silos
    WHERE cluster = @DeploymentId AND status = 6
        AND greatest(started, heartbeat, latest_vote(votes)) < @IAmAliveTime
$$);
