-- membership.g01: a write leaves its transaction open, and the pool rolls it back.
DROP PROCEDURE conclude;
CREATE PROCEDURE conclude(_written INT) SELECT _written;
