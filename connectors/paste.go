package connectors

// Paste turns the text of a configuration file into a connection's Values.
type Paste struct {
	Label string `json:"label"`
	Help  string `json:"help"`
	// Read contacts nothing and opens no file that the text names. Its errors repeat none of the text.
	Read func(text string) (Pasted, error) `json:"-"`
}

// Pasted is what a configuration file says.
type Pasted struct {
	// Values may be incomplete, and may hold secrets.
	Values Values
	// Notes say what could not be taken over, and what to do about it. They hold no secret.
	Notes []string
}
