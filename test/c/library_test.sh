# shellcheck shell=bash
# Runs library_test.c. The sanitizer also finds any memory that the library fails to free.

read -ra flags < <(pkg-config --cflags --libs bloomfilter libpq)
cc -Wall -Wextra -Werror -g -fsanitize=address -o library_test "$(dirname "$0")/library_test.c" \
	"${flags[@]}" -lm
./library_test
