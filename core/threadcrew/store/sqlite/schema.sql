-- Times are seconds since 1970. `record`, `summary` and `body` are JSON.

CREATE TABLE conversations (
    id TEXT PRIMARY KEY,
    record TEXT NOT NULL,
    swept INTEGER NOT NULL,
    active_at REAL NOT NULL,
    place TEXT NOT NULL,
    summary TEXT NOT NULL DEFAULT '{}',
    seq INTEGER NOT NULL DEFAULT 0,
    due_at REAL
);
CREATE INDEX conversations_due ON conversations (due_at) WHERE due_at IS NOT NULL AND swept;
CREATE INDEX conversations_activity ON conversations (active_at, id);

CREATE TABLE events (
    conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    seq INTEGER NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (conversation, seq)
);

CREATE TABLE keys (
    conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    key TEXT NOT NULL,
    PRIMARY KEY (conversation, key)
) WITHOUT ROWID;

CREATE TABLE files (
    conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    sha256 TEXT NOT NULL,
    content BLOB NOT NULL,
    PRIMARY KEY (conversation, sha256)
);

CREATE TABLE people (
    conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    person TEXT NOT NULL,
    PRIMARY KEY (conversation, person)
) WITHOUT ROWID;
CREATE INDEX people_person ON people (person);

CREATE TABLE listings (
    term TEXT NOT NULL,
    place TEXT NOT NULL,
    conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    PRIMARY KEY (term, place)
) WITHOUT ROWID;
CREATE INDEX listings_conversation ON listings (conversation);

CREATE TABLE records (
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    body TEXT NOT NULL,
    version INTEGER NOT NULL,
    conversation TEXT REFERENCES conversations ON DELETE CASCADE,
    follows INTEGER NOT NULL,
    due_at REAL,
    expires_at REAL,
    PRIMARY KEY (kind, name)
);
CREATE INDEX records_conversation ON records (conversation) WHERE conversation IS NOT NULL;
CREATE INDEX records_due ON records (kind, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX records_expiry ON records (expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE counters (name TEXT PRIMARY KEY, value REAL NOT NULL, expires_at REAL NOT NULL);
CREATE INDEX counters_expiry ON counters (expires_at);

CREATE TABLE slots (
    ticket INTEGER PRIMARY KEY,  -- Higher than any other when it is drawn.
    pool TEXT NOT NULL,
    holder TEXT NOT NULL,
    held INTEGER NOT NULL DEFAULT FALSE,
    expires_at REAL NOT NULL,
    UNIQUE (pool, holder)
);
