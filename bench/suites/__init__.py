"""One module a suite, each with a function run(report)."""
