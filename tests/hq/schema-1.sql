-- A database of schema version 1, which every later release must open. Never regenerate it.
PRAGMA application_id = 1332103249;
CREATE TABLE transcripts ( id INTEGER PRIMARY KEY, officer TEXT NOT NULL, collection TEXT NOT NULL, name TEXT NOT NULL, instance TEXT NOT NULL DEFAULT '', last_seq INTEGER NOT NULL DEFAULT 0, received INTEGER NOT NULL DEFAULT 0, held INTEGER NOT NULL DEFAULT 0, weight INTEGER NOT NULL DEFAULT 0, summary BLOB, activity BLOB, UNIQUE (officer, collection, name));
CREATE INDEX transcripts_by_time ON transcripts (officer, collection, received) WHERE (held > 0 OR activity IS NOT NULL);
CREATE TABLE events ( id INTEGER PRIMARY KEY, transcript INTEGER NOT NULL, seq INTEGER NOT NULL, at INTEGER NOT NULL, kind TEXT NOT NULL, marks INTEGER NOT NULL, received INTEGER NOT NULL, instance TEXT NOT NULL, key TEXT, text TEXT NOT NULL);
CREATE INDEX events_in_order ON events (transcript, seq, marks);
CREATE UNIQUE INDEX events_by_key ON events (transcript, key) WHERE key IS NOT NULL;
CREATE VIRTUAL TABLE search USING fts5 (text, scope, content='', columnsize=0);
INSERT INTO search (search, rank) VALUES ('automerge', 16), ('crisismerge', 32);
CREATE TABLE search_progress (indexed_to INTEGER NOT NULL);
INSERT INTO search_progress VALUES (0);
CREATE TABLE tokens (digest BLOB PRIMARY KEY, officer TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE sign_ins (digest BLOB PRIMARY KEY, expires INTEGER NOT NULL) WITHOUT ROWID;
PRAGMA user_version = 1;
INSERT INTO transcripts VALUES (1, 'release:example-web', 'items', '1', 'agent-0', 1, 1798884000000, 1, 122, CAST('{"by_marks":{"1":1},"bin_ms":250,"bins":{"7195536000":[1,1,0]}}' AS BLOB), NULL);
INSERT INTO events VALUES (1, 1, 1, 1798884000000, 'user', 1, 1798884000000, 'agent-0', NULL, 'from the first release');
