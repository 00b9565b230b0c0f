package google

import (
	"regexp"

	"decant/connectors"
)

// KeyAuth is the key of AuthSetting.
const KeyAuth = "auth"

const (
	keyAccount = "service_account_key"
	byKey      = "service_account_key"
	byAmbient  = "ambient"
)

// AuthSetting asks how to sign in. A connector may offer more ways, which it must handle itself.
func AuthSetting(more ...connectors.Choice) connectors.Setting {
	return connectors.Setting{
		Key: KeyAuth, Label: "Sign in with", Type: connectors.OneOf, Required: true, Default: byKey,
		Help: "How Decant proves who it is to Google.",
		Choices: append([]connectors.Choice{
			{Value: byKey, Label: "A service-account key"},
			{Value: byAmbient, Label: "The server's own identity", Ambient: true},
		}, more...),
	}
}

// KeySetting asks for a service account's key. It follows AuthSetting.
func KeySetting() connectors.Setting {
	return connectors.Setting{
		Key: keyAccount, Label: "Service-account key", Type: connectors.Paragraph, Required: true, Secret: true, Check: checkKey,
		When: &connectors.Condition{Key: KeyAuth, Values: []string{byKey}},
		Help: "The whole JSON file that Google Cloud gave when the key was made.",
	}
}

var plainAddress = regexp.MustCompile(`^[A-Za-z0-9._@-]+$`)

// Account returns the address of the service account whose key is among the values, if it is safe to put in a command.
func Account(values connectors.Values) string {
	key, _ := parseKey(values[keyAccount])
	return plainAddress.FindString(key.Email)
}
