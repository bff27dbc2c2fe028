CREATE TABLE revoked AS SELECT 'token-1' AS token;
