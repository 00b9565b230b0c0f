package connectortest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"decant/connectors"
)

// DeclarationFaults returns what is wrong with a connector's description of itself.
func DeclarationFaults(connector connectors.Connector) []string {
	var faults []string
	if connector.Kind == "" || connector.Label == "" || connector.Help == "" || connector.Open == nil {
		faults = append(faults, "a connector needs a Kind, a Label, Help and Open")
	}
	for i, setting := range connector.Settings {
		for _, fault := range settingFaults(setting, connectors.Connector{Settings: connector.Settings[:i]}) {
			faults = append(faults, fmt.Sprintf("%s.%s %s", connector.Kind, setting.Key, fault))
		}
	}
	return faults
}

func settingFaults(setting connectors.Setting, earlier connectors.Connector) []string {
	var faults []string
	expect := func(holds bool, fault string) {
		if !holds {
			faults = append(faults, fault)
		}
	}
	_, repeated := earlier.Setting(setting.Key)
	expect(!repeated, "is declared twice")
	expect(regexp.MustCompile(`^[a-z][a-z0-9_]*$`).MatchString(setting.Key), "is not in snake case")
	expect(setting.Label != "", "has no label")
	expect(strings.HasSuffix(setting.Help, "."), "needs a sentence of help")
	expect(slices.Contains([]connectors.SettingType{connectors.Line, connectors.Paragraph, connectors.Switch, connectors.OneOf}, setting.Type), "has no type")
	expect((setting.Type == connectors.OneOf) == (len(setting.Choices) > 0), "must have choices if, and only if, it is a OneOf")
	expect(!setting.Secret || setting.Default == "", "is a secret with a default")
	expect(setting.Default == "" || accepts(setting, setting.Default), "has an invalid default")
	expect(setting.Example == "" || accepts(setting, setting.Example), "has an invalid example")
	if setting.When != nil {
		parent, found := earlier.Setting(setting.When.Key)
		expect(found && !parent.Secret, "must depend on an earlier setting that is no secret")
		for _, value := range setting.When.Values {
			expect(!found || accepts(parent, value), "depends on a value that cannot be chosen")
		}
	}
	return faults
}

func accepts(setting connectors.Setting, value string) bool {
	setting.When = nil
	alone := connectors.Connector{Settings: []connectors.Setting{setting}}
	_, err := alone.Validate(connectors.Values{setting.Key: value}, connectors.Environment{AllowAmbient: true})
	return err == nil
}
