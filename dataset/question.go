package dataset

// Question is something that the data cannot settle and that Decant will not guess.
type Question struct {
	// Column is the name of the column in doubt.
	Column string `json:"column"`
	Text   string `json:"text"`
	// Remedy names the flag or Spec field that answers it.
	Remedy  string   `json:"remedy"`
	Answers []Answer `json:"answers"`
}

// Answer is one way to settle a Question.
type Answer struct {
	Label string `json:"label"`
	// Column is what to put in the Spec for this answer: the column as it was given, with the answer filled in.
	Column Column `json:"column"`
}
