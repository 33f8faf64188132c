"""The tables. Step i takes a store from version i to version i + 1."""

MIGRATIONS = (
    """
    CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE arenas (
        id INTEGER PRIMARY KEY, series TEXT NOT NULL, name TEXT NOT NULL,
        fingerprint TEXT NOT NULL, rules TEXT NOT NULL,
        UNIQUE (series, name, fingerprint));
    CREATE TABLE bots (
        id INTEGER PRIMARY KEY, name TEXT NOT NULL, version TEXT NOT NULL, role TEXT NOT NULL,
        created TEXT NOT NULL,
        UNIQUE (name, version, role));
    CREATE TABLE connected (
        name TEXT PRIMARY KEY, bot INTEGER NOT NULL REFERENCES bots, arenas TEXT NOT NULL);

    CREATE TABLE games (
        id INTEGER PRIMARY KEY, arena INTEGER NOT NULL REFERENCES arenas,
        learner INTEGER NOT NULL REFERENCES bots, adversary INTEGER NOT NULL REFERENCES bots,
        finished TEXT NOT NULL, number INTEGER NOT NULL, rounds INTEGER NOT NULL,
        score REAL NOT NULL, forfeit_by TEXT, forfeit_reason TEXT,
        loss REAL NOT NULL, regret REAL NOT NULL,
        learner_seed TEXT NOT NULL, adversary_seed TEXT NOT NULL, moves BLOB NOT NULL,
        UNIQUE (arena, learner, adversary, number));
    CREATE INDEX games_of_arena ON games (arena);
    CREATE INDEX games_of_learner ON games (learner);
    CREATE INDEX games_of_adversary ON games (adversary);
    -- Sums over the games, written with them, so that ranking need not read every game.
    CREATE TABLE pairings (
        arena INTEGER NOT NULL, learner INTEGER NOT NULL, adversary INTEGER NOT NULL,
        sums TEXT NOT NULL,
        PRIMARY KEY (arena, learner, adversary)) WITHOUT ROWID;

    CREATE TABLE accounts (
        name TEXT PRIMARY KEY COLLATE NOCASE, alias TEXT NOT NULL UNIQUE, token_hash TEXT UNIQUE,
        organiser INTEGER NOT NULL, created TEXT NOT NULL, extension TEXT, details TEXT NOT NULL);
    CREATE TABLE submissions (
        id INTEGER PRIMARY KEY, account TEXT NOT NULL, name TEXT NOT NULL, created TEXT NOT NULL,
        status TEXT NOT NULL, version TEXT, role TEXT, trial TEXT);
    CREATE INDEX submissions_of_account ON submissions (account, name);
    CREATE TABLE sources (
        submission INTEGER PRIMARY KEY REFERENCES submissions,
        file TEXT NOT NULL, options TEXT NOT NULL, content BLOB NOT NULL);
    CREATE TABLE entered (
        submission INTEGER NOT NULL REFERENCES submissions, arena INTEGER NOT NULL,
        plays INTEGER NOT NULL,
        PRIMARY KEY (submission, arena)) WITHOUT ROWID;
    CREATE TABLE logs (
        submission INTEGER NOT NULL REFERENCES submissions, arena INTEGER NOT NULL,
        forfeited INTEGER NOT NULL, opponent TEXT NOT NULL, reason TEXT, text TEXT NOT NULL,
        PRIMARY KEY (submission, arena, forfeited));
    """,
    """
    -- One side of each row is a best response. Its games are played from the policy.
    CREATE TABLE searches (
        arena INTEGER NOT NULL REFERENCES arenas,
        learner INTEGER NOT NULL REFERENCES bots, adversary INTEGER NOT NULL REFERENCES bots,
        coverage TEXT NOT NULL, proven_score REAL, policy BLOB NOT NULL,
        PRIMARY KEY (arena, learner, adversary));
    """,
    """
    -- Uploads, connected bots and extensions belong to an assignment. Stored ones join the first.
    CREATE TABLE assignments (id INTEGER PRIMARY KEY, season TEXT NOT NULL);
    INSERT INTO assignments
        SELECT 1, json_set(value, '$.assignment', 1) FROM notes WHERE key = 'served season';
    DELETE FROM notes WHERE key = 'served season';
    UPDATE notes SET key = 'released 1' WHERE key = 'released';
    ALTER TABLE submissions ADD COLUMN assignment INTEGER NOT NULL DEFAULT 1;

    CREATE TABLE extensions (
        assignment INTEGER NOT NULL, account TEXT NOT NULL, until TEXT NOT NULL,
        PRIMARY KEY (assignment, account));
    INSERT INTO extensions SELECT 1, name, extension FROM accounts WHERE extension IS NOT NULL;
    ALTER TABLE accounts RENAME TO old_accounts;
    CREATE TABLE accounts (
        name TEXT PRIMARY KEY COLLATE NOCASE, alias TEXT NOT NULL UNIQUE, token_hash TEXT UNIQUE,
        organiser INTEGER NOT NULL, created TEXT NOT NULL, details TEXT NOT NULL);
    INSERT INTO accounts
        SELECT name, alias, token_hash, organiser, created, details FROM old_accounts
        ORDER BY rowid;
    DROP TABLE old_accounts;

    ALTER TABLE connected RENAME TO old_connected;
    CREATE TABLE connected (
        assignment INTEGER NOT NULL, name TEXT NOT NULL, bot INTEGER NOT NULL REFERENCES bots,
        arenas TEXT NOT NULL,
        PRIMARY KEY (assignment, name));
    INSERT INTO connected SELECT 1, name, bot, arenas FROM old_connected;
    DROP TABLE old_connected;
    """,
    """
    -- A name has one role. A bot that the other role had replaced gets its own role as a suffix.
    CREATE TEMP TABLE holders (name TEXT PRIMARY KEY, role TEXT NOT NULL);
    INSERT INTO holders SELECT connected.name, role FROM connected JOIN bots ON id = bot;
    REPLACE INTO holders
        SELECT account || '/' || name, role FROM submissions WHERE status = 'accepted' ORDER BY id;
    UPDATE submissions SET name = name || '-' || role
        WHERE role != (SELECT role FROM holders WHERE name = account || '/' || submissions.name);
    UPDATE OR IGNORE bots SET name = name || '-' || role
        WHERE role != (SELECT role FROM holders WHERE name = bots.name);
    UPDATE OR IGNORE connected SET name = (SELECT name FROM bots WHERE id = bot);
    DROP TABLE holders;
    """,
    """
    -- The names of the open arenas when the bot last connected.
    ALTER TABLE connected ADD COLUMN offered TEXT NOT NULL DEFAULT '[]';
    UPDATE connected SET offered = (
        SELECT json_group_array(json_extract(arena.value, '$.name'))
        FROM assignments, json_each(season, '$.arenas') AS arena
        WHERE NOT json_extract(arena.value, '$.final'));
    """,
    """
    -- False was the default, which is now null: aliases for the accounts from a roster.
    UPDATE assignments SET season = json_remove(season, '$.aliases')
        WHERE NOT json_extract(season, '$.aliases');
    INSERT INTO notes VALUES ('alias key', hex(randomblob(16)));
    """,
    """
    -- A forfeit's text becomes the JSON of a BotFailure, which has a kind.
    ALTER TABLE games RENAME COLUMN forfeit_reason TO failure;
    UPDATE games SET failure = migrate_reason(failure) WHERE failure IS NOT NULL;
    ALTER TABLE logs RENAME COLUMN reason TO failure;
    UPDATE logs SET failure = migrate_reason(failure) WHERE failure IS NOT NULL;
    UPDATE submissions SET trial = migrate_trial(trial) WHERE trial IS NOT NULL;
    """,
    """
    -- The rows of a data arena. Its games are stored without their points, which are these.
    CREATE TABLE datasets (arena INTEGER PRIMARY KEY REFERENCES arenas, content BLOB NOT NULL);
    """,
)
