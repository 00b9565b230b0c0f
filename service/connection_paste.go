package service

import (
	"maps"
	"slices"
	"strings"

	"decant/connectors"
	"decant/problem"
)

// PastedSettings is what a client's configuration file says, without its secrets.
type PastedSettings struct {
	Settings connectors.Values `json:"settings"`
	// SecretKeys name the secrets that the file holds. To save them, send it as ConnectionInput.Pasted.
	SecretKeys []string `json:"secret_keys"`
	// Notes say what could not be taken over.
	Notes []string `json:"notes"`
}

// ReadPasted reads the input's Pasted text, and keeps nothing of it.
func (s *Service) ReadPasted(actor Actor, input ConnectionInput) (PastedSettings, error) {
	if err := actor.may(administer); err != nil {
		return PastedSettings{}, err
	}
	connector, err := s.Registry().Lookup(input.Kind)
	if err != nil {
		return PastedSettings{}, err
	}
	pasted, err := readPasted(connector, input.Pasted)
	if err != nil {
		return PastedSettings{}, err
	}
	plain, secret := connector.Split(pasted.Values)
	return PastedSettings{Settings: plain, SecretKeys: append([]string{}, slices.Sorted(maps.Keys(secret))...), Notes: append([]string{}, pasted.Notes...)}, nil
}

func readPasted(connector connectors.Connector, text string) (connectors.Pasted, error) {
	if connector.Paste == nil {
		return connectors.Pasted{}, problem.New(problem.Invalid, "%s has no configuration file to paste. Enter its settings.", connector.Label).At("pasted")
	}
	pasted, err := connector.Paste.Read(text)
	for _, fault := range problem.All(err) {
		fault.Field = "pasted"
	}
	return pasted, err
}

// settingsWithPasted returns the input's Settings, completed from its Pasted text.
func settingsWithPasted(connector connectors.Connector, input ConnectionInput) (connectors.Values, error) {
	if strings.TrimSpace(input.Pasted) == "" {
		return input.Settings, nil
	}
	pasted, err := readPasted(connector, input.Pasted)
	return connectors.Join(pasted.Values, input.Settings), err
}
