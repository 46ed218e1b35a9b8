-- Format 1 of a fleet's database. A released format is never edited: see migrations.py.
-- Columns mean what they do in sqlite/schema.sql. JSON from pages is kept as text, since jsonb rejects \u0000.
-- A URL's ID is its crawl's number times 2^36 plus a serial, so a crawl is one range of every table keyed by it.

-- Every write to a crawl locks this row first. So its serials rise in the order of commits, which sequences do not.
CREATE TABLE crawls (
    crawl integer GENERATED ALWAYS AS IDENTITY (MAXVALUE 134217726) PRIMARY KEY,
    crawl_id text NOT NULL UNIQUE,
    token text NOT NULL DEFAULT gen_random_uuid(), -- names its keys in Redis
    state text NOT NULL DEFAULT 'active',
    revision integer NOT NULL DEFAULT 0,
    spider text NOT NULL,
    created_at text NOT NULL,
    options text NOT NULL,
    seed_count integer NOT NULL,
    wanted_at float8,                              -- from when a worker has something to do; NULL if nothing is left
    serials json NOT NULL DEFAULT '{}',
    counters json NOT NULL DEFAULT '{}'
) WITH (fillfactor = 30);

CREATE TABLE seeds (crawl integer, position integer, url text NOT NULL, PRIMARY KEY (crawl, position));

CREATE TABLE notes (crawl integer NOT NULL, kind text NOT NULL, name text NOT NULL, value text NOT NULL);
CREATE UNIQUE INDEX notes_by_name ON notes (crawl, kind, md5(name));

-- A worker's leases all last until it expires.
CREATE TABLE workers (crawl integer, name text, expires float8 NOT NULL, PRIMARY KEY (crawl, name));

-- `tick`, here and in `urls`, numbers the transaction that last gave Redis something to learn of the row.
CREATE TABLE origins (
    crawl integer NOT NULL,
    origin text NOT NULL,
    delay float8 NOT NULL,
    rest_until float8 NOT NULL,
    held boolean NOT NULL,
    reason text,
    tick bigint NOT NULL
);
CREATE UNIQUE INDEX origins_by_name ON origins (crawl, md5(origin));

CREATE TABLE urls (
    id bigint PRIMARY KEY,
    crawl integer NOT NULL,
    key bytea NOT NULL,
    tick bigint,
    stage text NOT NULL,
    role text NOT NULL,
    listing integer NOT NULL,
    doubted boolean NOT NULL,
    late boolean NOT NULL,
    listed_date text,
    queue text, -- the origin of its next request
    priority bigint NOT NULL,
    depth integer NOT NULL,
    parent bigint,
    charged boolean NOT NULL,
    fence integer NOT NULL,
    retries integer NOT NULL,
    crashes integer NOT NULL,
    worker text,
    due float8,
    waits_for bigint,
    reason text,
    detail text,
    url text NOT NULL,
    request text,
    target text,
    target_key bytea,
    redirects text,
    UNIQUE (crawl, key)
) WITH (autovacuum_vacuum_scale_factor = 0.02);
CREATE INDEX urls_placed ON urls (crawl, tick) WHERE stage IN ('queued', 'ready', 'delayed');
CREATE INDEX urls_leased ON urls (crawl, worker) WHERE stage = 'leased';
CREATE INDEX urls_waiting ON urls (waits_for) WHERE stage = 'waiting';
CREATE INDEX urls_listing_problems ON urls (id) WHERE listing > 0 AND detail IS NOT NULL;

CREATE TABLE claims (crawl integer, key bytea, owner bigint NOT NULL, PRIMARY KEY (crawl, key));
CREATE INDEX claims_by_owner ON claims (owner);

CREATE TABLE pages (
    url_id bigint PRIMARY KEY,
    crawl integer NOT NULL,
    cursor bigint NOT NULL,
    outcome text NOT NULL,
    counts_as text NOT NULL,
    body bytea,
    encoding text,
    fingerprint_version integer,
    headers text NOT NULL,
    record text NOT NULL,
    UNIQUE (crawl, cursor)
) WITH (toast_tuple_target = 8160);
CREATE INDEX pages_by_body ON pages (body) WHERE body IS NOT NULL;

CREATE TABLE versions (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    url_id bigint NOT NULL,
    counts_as text NOT NULL,
    body bytea,
    encoding text,
    fingerprint_version integer,
    headers text NOT NULL,
    record text NOT NULL
);
CREATE INDEX versions_by_url ON versions (url_id);
CREATE INDEX versions_by_body ON versions (body);

CREATE TABLE resources (
    url_id bigint PRIMARY KEY,
    crawl integer NOT NULL,
    next_at float8,
    weight float8 NOT NULL,
    state text NOT NULL
);
CREATE INDEX resources_due ON resources (crawl, next_at) INCLUDE (weight);

CREATE TABLE changes (
    crawl integer,
    cursor bigint,
    url_id bigint NOT NULL,
    class text NOT NULL,
    change text NOT NULL,
    PRIMARY KEY (crawl, cursor)
);

CREATE TABLE bodies (crawl integer, sha256 bytea, zstd bytea NOT NULL, PRIMARY KEY (crawl, sha256));
ALTER TABLE bodies ALTER zstd SET STORAGE EXTERNAL;

CREATE TABLE items (crawl integer, cursor bigint, url_id bigint, key bytea, item text NOT NULL, PRIMARY KEY (crawl, cursor));
CREATE UNIQUE INDEX items_by_key ON items (key, crawl) WHERE key IS NOT NULL;
CREATE INDEX items_by_url ON items (url_id);
