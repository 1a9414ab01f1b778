-- membership.g20: a writer reads the version without locking it.
DROP PROCEDURE claim;

DELIMITER $$
CREATE PROCEDURE claim(_cluster VARCHAR(150), _version INT, OUT _claimed INT)
BEGIN
    START TRANSACTION;
    SELECT COUNT(*) INTO _claimed FROM clusters WHERE id = _cluster AND version = _version;
    UPDATE clusters SET version = version + 1 WHERE id = _cluster;
END$$
