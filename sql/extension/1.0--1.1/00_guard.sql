\echo Use "ALTER EXTENSION bloomfilter UPDATE TO '1.1'" to load this file. \quit
