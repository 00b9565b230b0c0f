package web

import "regexp"

// The engine writes its messages for the command line. These are the parts that name a flag.
var (
	flagAside  = regexp.MustCompile(` \(--(max-rejected|time-column [^)]+)\)`)
	flagAnswer = regexp.MustCompile(`Answer with --.+? \(in a Spec, the column's \w+\)\.`)
)

// withoutFlags is an engine's message without its command-line flags. place says where its questions are answered
// instead, such as "in the draft".
func withoutFlags(message, place string) string {
	message = flagAnswer.ReplaceAllLiteralString(message, "Answer "+place+".")
	return flagAside.ReplaceAllLiteralString(message, "")
}
