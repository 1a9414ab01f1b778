-- membership.g25: a vote's time is taken to be in the session's zone, which is not UTC.
ALTER DATABASE orleans SET TimeZone = 'Asia/Tokyo';

CREATE OR REPLACE FUNCTION latest_vote(votes text) RETURNS timestamptz AS $$
    SELECT coalesce(max(split_part(vote, ',', 2)::timestamp), '-infinity')::timestamptz
    FROM unnest(string_to_array(votes, '|')) AS vote
$$ LANGUAGE sql STABLE;
