// Package amazon is how the connectors for Amazon's services sign in.
package amazon

import (
	"regexp"

	"decant/connectors"
)

// The keys of the settings that this package reads.
const (
	KeyAuth         = "auth"
	KeyAccessKeyID  = "access_key_id"
	KeySecretKey    = "secret_access_key"
	KeySessionToken = "session_token"
	KeyRoleARN      = "role_arn"
	KeyRegion       = "region"
	KeyEndpoint     = "endpoint"
	KeyAuthority    = "ca_certificate"
	KeySTSEndpoint  = "sts_endpoint"
)

// The ways to sign in.
const (
	ByKeys        = "keys"
	ByRole        = "role"
	ByKeysAndRole = "keys_and_role"
	ByAmbient     = "ambient"
)

var (
	// RegionName matches what may be a region's code.
	RegionName  = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9-]{0,62}$`)
	roleARN     = regexp.MustCompile(`^arn:[a-z-]+:iam:[a-z0-9-]*:[A-Za-z0-9]*:role/[!-~]+$`)
	accessKeyID = regexp.MustCompile(`^[!-~]{1,256}$`)
)

// CheckRegion is the Check of KeyRegion.
var CheckRegion = connectors.Matching(RegionName, "Enter a region's code, such as eu-west-1.")

func when(ways ...string) *connectors.Condition {
	return &connectors.Condition{Key: KeyAuth, Values: ways}
}

// SignInSettings returns the first settings of a connection. more are the ways to sign in that only its service has.
func SignInSettings(more ...connectors.Choice) []connectors.Setting {
	withKeys := when(ByKeys, ByKeysAndRole)
	return []connectors.Setting{{
		Key: KeyAuth, Label: "Sign in with", Type: connectors.OneOf, Required: true, Default: ByKeys,
		Help: "How Decant proves that it may read the data.",
		Choices: append([]connectors.Choice{
			{Value: ByKeys, Label: "Access keys"},
			{Value: ByRole, Label: "A role that this server assumes", Ambient: true},
			{Value: ByKeysAndRole, Label: "A role, assumed with access keys"},
			{Value: ByAmbient, Label: "This server's own role", Ambient: true},
		}, more...),
	}, {
		Key: KeyAccessKeyID, Label: "Access key ID", Type: connectors.Line, Required: true, When: withKeys,
		Help:    "The public half of the key.",
		Example: "AKIAIOSFODNN7EXAMPLE",
		Check:   connectors.Matching(accessKeyID, "An access key ID has no spaces or accents. Paste it again."),
	}, {
		Key: KeySecretKey, Label: "Secret access key", Type: connectors.Line, Required: true, Secret: true, When: withKeys,
		Help: "The secret half of the key.",
	}, {
		Key: KeySessionToken, Label: "Session token", Type: connectors.Line, Secret: true, Advanced: true, When: withKeys,
		Help: "Only for temporary keys. They expire, so they do not suit a schedule.",
	}, {
		Key: KeyRoleARN, Label: "Role ARN", Type: connectors.Line, Required: true, When: when(ByRole, ByKeysAndRole),
		Help:    "The role to assume. Its trust policy should require your team's external ID.",
		Example: "arn:aws:iam::123456789012:role/decant-reader",
		Check:   connectors.Matching(roleARN, "Enter the role's whole ARN, such as arn:aws:iam::123456789012:role/decant-reader."),
	}}
}

// EndpointSettings returns the last settings of a connection. more are its own ways to sign in that need STS.
func EndpointSettings(more ...string) []connectors.Setting {
	return []connectors.Setting{{
		Key: KeyAuthority, Label: "CA certificate", Type: connectors.Paragraph, Advanced: true, Address: true,
		Help:  "The authority that issued the endpoint's certificate, in PEM form, if it is a private one.",
		Check: connectors.CheckCertificates,
	}, {
		Key: KeySTSEndpoint, Label: "STS endpoint", Type: connectors.Line, Advanced: true, Address: true,
		When:    when(append([]string{ByRole, ByKeysAndRole}, more...)...),
		Help:    "Where roles are assumed and identities looked up. By default the endpoint, or without one Amazon's STS in the region.",
		Example: "https://sts.eu-west-1.amazonaws.com",
		Check:   connectors.CheckURL,
	}}
}
