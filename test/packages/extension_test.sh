# shellcheck shell=bash
# The README's first example gives what it says, for a database owner who is not a superuser.

createdb example
diff <(sed -n 's/.*-- returns //p' example.sql) <(psql -XqAt --set=ON_ERROR_STOP=1 example <example.sql)
