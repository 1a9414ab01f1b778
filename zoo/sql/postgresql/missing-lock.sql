-- membership.g20: a writer reads the version without locking it.
CREATE OR REPLACE FUNCTION claim(cluster_id text, expected integer) RETURNS boolean AS $$
BEGIN
    PERFORM FROM clusters WHERE id = cluster_id AND version = expected;
    RETURN FOUND;
END
$$ LANGUAGE plpgsql;
