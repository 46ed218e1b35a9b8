-- Format 1 of a crawl's SQLite file. A released format is never edited: see migrations.py.

CREATE TABLE crawl (
    state TEXT NOT NULL,
    revision INTEGER NOT NULL DEFAULT 0,
    spider TEXT NOT NULL,
    created_at TEXT NOT NULL,
    options TEXT NOT NULL
);

CREATE TABLE seeds (position INTEGER PRIMARY KEY, url TEXT NOT NULL);

CREATE TABLE notes (kind TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (kind, name));

-- Kept by the triggers below, so that a status never scans.
CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID;

CREATE TABLE queues (
    id INTEGER PRIMARY KEY,
    origin TEXT NOT NULL UNIQUE,
    next_at REAL NOT NULL DEFAULT 0,    -- no lease before this time
    delay REAL NOT NULL DEFAULT 0,      -- its Crawl-delay
    pace REAL NOT NULL DEFAULT 0,       -- the gap that it has been slowed to
    leased_at REAL NOT NULL DEFAULT 0,  -- its last lease
    rest_until REAL NOT NULL DEFAULT 0, -- the part of next_at that no change of options lifts
    held INTEGER NOT NULL DEFAULT 0,    -- no lease until the next resume
    reason TEXT,                        -- for the hold, or for the last rest
    queued INTEGER NOT NULL DEFAULT 0,  -- its URLs in each of three stages
    ready INTEGER NOT NULL DEFAULT 0,
    leased INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX queues_with_work ON queues (next_at) WHERE queued + ready > 0 AND NOT held;

-- Stages: queued (not begun), ready (begun, and goes on first), delayed (until `due`), waiting (for the URL
-- `waits_for`), leased (until `due`), done, skipped.
CREATE TABLE urls (
    id INTEGER PRIMARY KEY,
    key BLOB NOT NULL UNIQUE,
    stage TEXT NOT NULL,
    role TEXT NOT NULL DEFAULT '',      -- or 'listing ', or 'recheck ' during one: how its counters' names start
    listing INTEGER NOT NULL DEFAULT 0, -- a sitemap's or feed's level of nesting
    doubted INTEGER NOT NULL DEFAULT 0, -- known only from what may be a trap
    late INTEGER NOT NULL DEFAULT 0,    -- found by monitoring
    listed_date TEXT,
    queue INTEGER,
    priority INTEGER NOT NULL,
    depth INTEGER NOT NULL,
    parent INTEGER,
    charged INTEGER NOT NULL DEFAULT 0, -- it has taken its one unit of the page budget
    fence INTEGER NOT NULL DEFAULT 0,   -- rises with each lease
    retries INTEGER NOT NULL DEFAULT 0,
    crashes INTEGER NOT NULL DEFAULT 0, -- leases in a row that ended with their worker's death
    worker TEXT,
    due REAL,
    waits_for INTEGER,
    reason TEXT,                        -- why it is skipped
    detail TEXT,                        -- that in words, or a listing's problem
    url TEXT NOT NULL,
    request TEXT,                       -- a spider's own request, as JSON
    target TEXT,                        -- where its redirects have led
    target_key BLOB,
    redirects TEXT
);
CREATE INDEX urls_next ON urls (queue, stage DESC, priority DESC, id) WHERE stage IN ('queued', 'ready');
CREATE INDEX urls_delayed ON urls (due) WHERE stage = 'delayed';
CREATE INDEX urls_leased ON urls (worker) WHERE stage = 'leased';
CREATE INDEX urls_waiting ON urls (waits_for) WHERE stage = 'waiting';
CREATE INDEX urls_listing_problems ON urls (id) WHERE listing AND detail IS NOT NULL;

-- The one URL that is fetching, or has fetched, a redirect's target.
CREATE TABLE claims (key BLOB PRIMARY KEY, owner INTEGER NOT NULL) WITHOUT ROWID;
CREATE INDEX claims_by_owner ON claims (owner);

CREATE TABLE pages (
    cursor INTEGER PRIMARY KEY AUTOINCREMENT,
    url_id INTEGER NOT NULL UNIQUE,
    outcome TEXT NOT NULL,
    counts_as TEXT NOT NULL,            -- a JSON array of counter names
    body BLOB,                          -- its SHA-256
    encoding TEXT,
    fingerprint_version INTEGER,
    headers TEXT NOT NULL,
    record TEXT NOT NULL
);

CREATE INDEX pages_by_body ON pages (body) WHERE body IS NOT NULL;

-- Records that a change has replaced.
CREATE TABLE versions (
    id INTEGER PRIMARY KEY,
    url_id INTEGER NOT NULL,
    counts_as TEXT NOT NULL,
    body BLOB,
    encoding TEXT,
    fingerprint_version INTEGER,
    headers TEXT NOT NULL,
    record TEXT NOT NULL
);
CREATE INDEX versions_by_url ON versions (url_id);
CREATE INDEX versions_by_body ON versions (body);

-- next_at is NULL during a recheck.
CREATE TABLE resources (url_id INTEGER PRIMARY KEY, next_at REAL, weight REAL NOT NULL, state TEXT NOT NULL);
CREATE INDEX resources_due ON resources (next_at, weight);

CREATE TABLE changes (
    cursor INTEGER PRIMARY KEY AUTOINCREMENT,
    url_id INTEGER NOT NULL,
    class TEXT NOT NULL,
    change TEXT NOT NULL
);

CREATE TABLE bodies (sha256 BLOB NOT NULL UNIQUE, zstd BLOB NOT NULL);

CREATE TABLE items (cursor INTEGER PRIMARY KEY AUTOINCREMENT, url_id INTEGER, key BLOB, item TEXT NOT NULL);
CREATE UNIQUE INDEX items_by_key ON items (key) WHERE key IS NOT NULL;
CREATE INDEX items_by_url ON items (url_id);

CREATE TRIGGER url_added AFTER INSERT ON urls BEGIN
    INSERT INTO counters VALUES (new.role || new.stage || coalesce(':' || new.reason, ''), 1)
        ON CONFLICT (name) DO UPDATE SET value = value + 1;
    UPDATE queues SET queued = queued + 1 WHERE id = new.queue AND new.stage = 'queued';
END;

CREATE TRIGGER url_moved AFTER UPDATE OF stage ON urls BEGIN
    UPDATE counters SET value = value - 1 WHERE name = old.role || old.stage || coalesce(':' || old.reason, '');
    INSERT INTO counters VALUES (new.role || new.stage || coalesce(':' || new.reason, ''), 1)
        ON CONFLICT (name) DO UPDATE SET value = value + 1;
    UPDATE queues SET queued = queued - (old.stage = 'queued'), ready = ready - (old.stage = 'ready'),
        leased = leased - (old.stage = 'leased') WHERE id = old.queue;
    UPDATE queues SET queued = queued + (new.stage = 'queued'), ready = ready + (new.stage = 'ready'),
        leased = leased + (new.stage = 'leased') WHERE id = new.queue AND new.stage IN ('queued', 'ready', 'leased');
END;

CREATE TRIGGER url_charged AFTER UPDATE OF charged ON urls WHEN new.charged != old.charged BEGIN
    INSERT INTO counters VALUES ('charged', new.charged - old.charged)
        ON CONFLICT (name) DO UPDATE SET value = value + excluded.value;
END;

CREATE TRIGGER page_added AFTER INSERT ON pages BEGIN
    INSERT INTO counters SELECT value, 1 FROM json_each(new.counts_as) WHERE true
        ON CONFLICT (name) DO UPDATE SET value = value + 1;
END;

CREATE TRIGGER page_removed AFTER DELETE ON pages BEGIN
    UPDATE counters SET value = value - 1 WHERE name IN (SELECT value FROM json_each(old.counts_as));
END;

CREATE TRIGGER item_added AFTER INSERT ON items BEGIN
    INSERT INTO counters VALUES ('items', 1) ON CONFLICT (name) DO UPDATE SET value = value + 1;
END;

CREATE TRIGGER item_removed AFTER DELETE ON items BEGIN
    UPDATE counters SET value = value - 1 WHERE name = 'items';
END;
