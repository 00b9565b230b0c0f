package service

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"decant/problem"
	"decant/store"
)

const maxNameLength = 100

// checkLine adds a fault unless text is one line of 1 to most characters. what starts the sentence: "The name".
func checkLine(faults *problem.List, field, what, text string, most int) {
	switch {
	case text == "":
		faults.Add(field, "%s is missing. Enter one.", what)
	case strings.ContainsFunc(text, unicode.IsControl):
		faults.Add(field, "%s has a line break or a control character. Write it on one line.", what)
	default:
		checkText(faults, field, what, text, most)
	}
}

// checkText adds a fault unless text can be stored and has at most most characters.
func checkText(faults *problem.List, field, what, text string, most int) {
	switch {
	case !store.Storable(text):
		faults.Add(field, "%s has bytes that are not text. Enter it again.", what)
	case utf8.RuneCountInString(text) > most:
		faults.Add(field, "%s is longer than %d characters. Shorten it.", what, most)
	}
}
