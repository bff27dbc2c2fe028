-- A blocklist. This list is made up: a few words, each with every suffix to 9999.
-- To use a real one, put it in the table before the server starts.
SET client_min_messages = warning;
CREATE EXTENSION IF NOT EXISTS bloomfilter;

CREATE TABLE blocked_passwords (password text PRIMARY KEY);
INSERT INTO blocked_passwords
SELECT word || suffix
FROM unnest(ARRAY['password', 'Password', 'qwerty', 'letmein', 'welcome', 'dragon', 'monkey',
		'summer', 'admin', 'contraseña']) AS word,
	(SELECT '' UNION ALL SELECT generate_series(0, 9999)::text) AS suffixes (suffix);
