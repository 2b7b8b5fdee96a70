-- One of the bucket's values came from a source that could read only some of its data.
ALTER TABLE datapoints ADD partial boolean NOT NULL DEFAULT false;

ALTER TABLE sampled_queries
    -- Why the last answer was partial, if it was.
    ADD partial text,
    -- Since when no sample has been skipped and `error` has not changed.
    ADD steady_since timestamptz NOT NULL DEFAULT now();
