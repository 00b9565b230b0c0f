// Command reference rewrites the function reference in the page that it is given.
package main

import (
	"log"
	"os"

	"decant/expr/internal/manual"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: reference PAGE")
	}
	page, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	refreshed, err := manual.Refresh(string(page))
	if err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile(os.Args[1], []byte(refreshed), 0o644); err != nil {
		log.Fatal(err)
	}
}
