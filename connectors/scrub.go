package connectors

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"decant/problem"
)

const (
	hidden = "[hidden]"
	// A line of a longer secret is a secret too, unless it is as short as "}" or "type": "a".
	shortestSecretLine = 16
)

// Scrubber removes secrets from text and errors. The zero Scrubber removes nothing.
type Scrubber struct{ replacer *strings.Replacer }

// Scrubber returns the Scrubber for the secrets among values.
func (c Connector) Scrubber(values Values) Scrubber {
	var secrets []string
	for _, setting := range c.Settings {
		if setting.Secret {
			secrets = append(secrets, values[setting.Key])
		}
	}
	return NewScrubber(secrets...)
}

// NewScrubber returns a Scrubber that knows each secret as it is, escaped for a URL, JSON or Go, and in base64.
// It also knows the lines of a PEM key, and the keys, tokens and passwords within a JSON credential.
func NewScrubber(secrets ...string) Scrubber {
	var spellings []string
	for _, secret := range secrets {
		for _, part := range secretParts(secret) {
			asJSON, _ := json.Marshal(part) //nolint:errchkjson // a string always encodes
			quoted := strconv.Quote(part)
			spellings = append(spellings, part, url.QueryEscape(part), url.PathEscape(part),
				string(asJSON[1:len(asJSON)-1]), quoted[1:len(quoted)-1], base64.RawStdEncoding.EncodeToString([]byte(part)))
		}
	}
	// The longest goes first, so that a secret that starts with another is removed whole.
	slices.SortFunc(spellings, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	var pairs []string
	for _, spelling := range slices.Compact(spellings) {
		pairs = append(pairs, spelling, hidden)
	}
	return Scrubber{strings.NewReplacer(pairs...)}
}

func secretParts(secret string) []string {
	if strings.TrimSpace(secret) == "" {
		return nil
	}
	parts := []string{secret, strings.TrimSpace(secret)}
	var members map[string]json.RawMessage
	if json.Unmarshal([]byte(secret), &members) == nil {
		for name, raw := range members {
			var text string
			sensitive := slices.ContainsFunc([]string{"key", "secret", "token", "password"}, func(word string) bool {
				return strings.HasSuffix(strings.ToLower(name), word)
			})
			if sensitive && json.Unmarshal(raw, &text) == nil {
				parts = append(parts, secretParts(text)...)
			}
		}
		return parts
	}
	for line := range strings.Lines(secret) {
		if line = strings.TrimSpace(line); len(line) >= shortestSecretLine && !strings.HasPrefix(line, "-----") {
			parts = append(parts, line)
		}
	}
	return parts
}

// Text returns text without the secrets.
func (s Scrubber) Text(text string) string {
	if s.replacer == nil {
		return text
	}
	return s.replacer.Replace(text)
}

// Error returns an error like err with no secret in its message or its causes. Codes, fields and errors.Is keep
// working; errors.As no longer finds a library's own error, which may hold the request. Nil and io.EOF are unchanged.
func (s Scrubber) Error(err error) error {
	if err == nil || err == io.EOF { //nolint:errorlint // only the bare sentinel means "the end"
		return err
	}
	faults := problem.All(err)
	if len(faults) == 0 {
		return s.seal(err)
	}
	clean := make(problem.List, len(faults))
	for i, fault := range faults {
		clean[i] = &problem.Error{Code: fault.Code, Message: s.Text(fault.Message), Field: fault.Field}
		if fault.Cause != nil {
			clean[i].Cause = s.seal(fault.Cause)
		}
	}
	if _, isList := errors.AsType[problem.List](err); isList {
		return clean
	}
	return clean[0]
}

// Checks scrubs the verdicts of a test in place, and returns them.
func (s Scrubber) Checks(checks []Check) []Check {
	for i := range checks {
		checks[i].Detail, checks[i].Remedy = s.Text(checks[i].Detail), s.Text(checks[i].Remedy)
	}
	return checks
}

func (s Scrubber) seal(err error) error {
	return &sealedError{text: s.Text(err.Error()), is: func(target error) bool { return errors.Is(err, target) }}
}

// sealedError keeps the original in a closure, where neither unwrapping nor printing reaches it.
type sealedError struct {
	text string
	is   func(error) bool
}

func (e *sealedError) Error() string        { return e.text }
func (e *sealedError) Is(target error) bool { return e.is(target) }
