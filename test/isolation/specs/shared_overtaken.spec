# An add that has read a shared filter's header, and is then overtaken by another session.
#
# The key is in TOAST, and REINDEX locks the TOAST index. So the add waits just as it hashes the key.

setup
{
	CREATE TABLE long_keys (key text);
	ALTER TABLE long_keys ALTER key SET STORAGE EXTERNAL;
	INSERT INTO long_keys VALUES (repeat(' ', 5000) || '7');
	DO $$ BEGIN PERFORM bf_shared_create('seen', bf_create(50000)); END $$;
}

teardown { DROP TABLE long_keys, seen; }

session slow
step slow_add { SELECT bf_shared_add('seen', key) FROM long_keys; }

session fast
step hold_up { BEGIN; REINDEX TABLE long_keys; }
step first_key { SELECT bf_shared_add('seen', ''); }
step grow
{
	SELECT count(bf_shared_add('seen', n::text)) FROM generate_series(1, 60000) AS n;
	SELECT layers FROM bf_shared_info('seen');
}
step fast_add { SELECT bf_shared_add('seen', key) FROM long_keys; }
step add_number { SELECT bf_shared_add('seen', 7); }
step let_go { COMMIT; }

# The key is in a layer that the slow add did not know, while the old one still has room for it.
permutation first_key hold_up slow_add grow fast_add let_go

# The filter gets another key type than the slow add would have given it.
permutation hold_up slow_add add_number let_go
