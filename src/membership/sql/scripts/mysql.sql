-- A membership store for MySQL and MariaDB that keeps the whole contract.

CREATE TABLE OrleansQuery (QueryKey VARCHAR(64) PRIMARY KEY, QueryText TEXT NOT NULL);

CREATE TABLE clusters (
    id VARCHAR(150) PRIMARY KEY,
    version INT NOT NULL DEFAULT 0
) ENGINE = InnoDB CHARSET = utf8mb4;

CREATE TABLE silos (
    cluster VARCHAR(150) NOT NULL,
    address VARCHAR(45) NOT NULL,
    port INT NOT NULL,
    generation INT NOT NULL,
    silo_name VARCHAR(150) NOT NULL,
    host_name VARCHAR(150) NOT NULL,
    status INT NOT NULL,
    proxy_port INT NOT NULL,
    votes TEXT,
    latest_vote DATETIME(6),
    started DATETIME(6) NOT NULL,
    heartbeat DATETIME(6) NOT NULL,
    PRIMARY KEY (cluster, address, port, generation),
    FOREIGN KEY (cluster) REFERENCES clusters (id) ON DELETE CASCADE
) ENGINE = InnoDB CHARSET = utf8mb4;

-- A read is one statement, so it sees the rows and the version at one moment.
CREATE VIEW membership AS
SELECT c.id AS DeploymentId, c.version AS Version, s.address AS Address, s.port AS Port,
    s.generation AS Generation, s.silo_name AS SiloName, s.host_name AS HostName,
    s.status AS Status, s.proxy_port AS ProxyPort, s.votes AS SuspectTimes,
    s.started AS StartTime, s.heartbeat AS IAmAliveTime
FROM clusters c LEFT JOIN silos s ON s.cluster = c.id;

DELIMITER //

-- Begins a write by raising the version, which makes other writers wait for its end.
CREATE PROCEDURE claim(_cluster VARCHAR(150), _version INT, OUT _claimed INT)
BEGIN
    START TRANSACTION;
    UPDATE clusters SET version = version + 1 WHERE id = _cluster AND version = _version;
    SET _claimed = ROW_COUNT();
END//

CREATE PROCEDURE conclude(_written INT)
BEGIN
    IF _written THEN COMMIT; ELSE ROLLBACK; END IF;
    SELECT _written;
END//

CREATE PROCEDURE insert_silo(
    _cluster VARCHAR(150), _version INT, _address VARCHAR(45), _port INT, _generation INT,
    _silo_name VARCHAR(150), _host_name VARCHAR(150), _status INT, _proxy_port INT,
    _started DATETIME(6), _heartbeat DATETIME(6))
BEGIN
    DECLARE _written INT;
    DECLARE duplicate_key CONDITION FOR 1062;
    DECLARE CONTINUE HANDLER FOR duplicate_key SET _written = 0;
    CALL claim(_cluster, _version, _written);
    IF _written THEN
        INSERT INTO silos VALUES (_cluster, _address, _port, _generation, _silo_name, _host_name,
            _status, _proxy_port, NULL, NULL, _started, _heartbeat);
    END IF;
    CALL conclude(_written);
END//

CREATE PROCEDURE update_silo(
    _cluster VARCHAR(150), _version INT, _address VARCHAR(45), _port INT, _generation INT,
    _status INT, _votes TEXT, _heartbeat DATETIME(6))
BEGIN
    DECLARE _written INT;
    DECLARE _unread TEXT DEFAULT _votes;
    DECLARE _time, _latest_vote DATETIME(6);
    WHILE LOCATE(',', _unread) > 0 DO
        SET _unread = SUBSTRING(_unread, LOCATE(',', _unread) + 1);
        SET _time = LEFT(_unread, 23);
        SET _latest_vote = GREATEST(_time, COALESCE(_latest_vote, _time));
    END WHILE;
    CALL claim(_cluster, _version, _written);
    IF _written THEN
        -- ROW_COUNT() may not count a row that the update leaves as it was.
        SELECT COUNT(*) INTO _written FROM silos
        WHERE cluster = _cluster AND address = _address AND port = _port
            AND generation = _generation FOR UPDATE;
        UPDATE silos SET status = _status, votes = _votes, latest_vote = _latest_vote,
            heartbeat = GREATEST(heartbeat, _heartbeat)
        WHERE cluster = _cluster AND address = _address AND port = _port
            AND generation = _generation;
    END IF;
    CALL conclude(_written);
END//

DELIMITER ;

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
    INSERT IGNORE INTO clusters (id) VALUES (@DeploymentId);
    SELECT ROW_COUNT()
'),
('InsertMembershipKey', '
    CALL insert_silo(@DeploymentId, @Version, @Address, @Port, @Generation, @SiloName, @HostName,
        @Status, @ProxyPort, @StartTime, @IAmAliveTime)
'),
('UpdateMembershipKey', '
    CALL update_silo(@DeploymentId, @Version, @Address, @Port, @Generation, @Status, @SuspectTimes,
        @IAmAliveTime)
'),
('CleanupDefunctSiloEntriesKey', '
    DELETE FROM silos
    WHERE cluster = @DeploymentId AND status = 6
        AND GREATEST(started, heartbeat, COALESCE(latest_vote, started)) < @IAmAliveTime
');
