// Package pages times the web app's pages on a large database. It has only a benchmark: run `make bench-pages`.
package pages
