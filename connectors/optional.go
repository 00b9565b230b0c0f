package connectors

// Optional returns nil for empty text, as the clouds' libraries want for what is left out.
func Optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
