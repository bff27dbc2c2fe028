// Fetches a filter of the customers' emails, and probes it for each argument.
// The PG* variables lead to the database.
//
//	go mod tidy && go run . someone@example.com
package main

// #cgo pkg-config: bloomfilter
// #include <bloomfilter.h>
//
// static bloomfilter *open_string(_GoString_ data, bloomfilter_error *error) {
//     return bloomfilter_open(_GoStringPtr(data), _GoStringLen(data), error);
// }
// static int contains_string(bloomfilter *filter, _GoString_ key, bloomfilter_error *error) {
//     return bloomfilter_contains_text(filter, _GoStringPtr(key), _GoStringLen(key), error);
// }
import "C"

import (
	"database/sql"
	"errors"
	"fmt"
	"log"
	"os"

	_ "github.com/lib/pq"
)

// A Filter never changes, so goroutines can share it until Close.
type Filter struct{ handle *C.bloomfilter }

// Open checks and copies a value: its bytes, or its hex text.
func Open(data string) (*Filter, error) {
	var failure C.bloomfilter_error
	handle := C.open_string(data, &failure)
	if handle == nil {
		return nil, errors.New(C.GoString(&failure.message[0]))
	}
	return &Filter{handle}, nil
}

// MayContain is false if the key is certainly absent. With an error it is true.
func (f *Filter) MayContain(key string) (bool, error) {
	var failure C.bloomfilter_error
	answer := C.contains_string(f.handle, key, &failure)
	if answer < 0 {
		return true, errors.New(C.GoString(&failure.message[0]))
	}
	return answer == 1, nil
}

// Close frees the filter.
func (f *Filter) Close() { C.bloomfilter_free(f.handle) }

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	database, err := sql.Open("postgres", "")
	check(err)
	var value string
	check(database.QueryRow("SELECT bf_agg(email)::bytea FROM customers").Scan(&value))
	emails, err := Open(value)
	check(err)
	defer emails.Close()

	for _, key := range os.Args[1:] {
		passes, err := emails.MayContain(key)
		check(err)
		if passes {
			fmt.Printf("%s: may be present\n", key)
		} else {
			fmt.Printf("%s: absent\n", key)
		}
	}
}
