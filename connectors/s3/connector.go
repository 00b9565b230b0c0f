// Package s3 is the source for Amazon S3 and the stores that speak its API.
package s3

import (
	"regexp"

	"decant/connectors"
	"decant/connectors/objectstore"
)

// Kind names the connector. It is also the scheme of its files' names.
const Kind = "s3"

// The keys of the settings.
const (
	keyAuth         = "auth"
	keyAccessKeyID  = "access_key_id"
	keySecretKey    = "secret_access_key"
	keySessionToken = "session_token"
	keyRoleARN      = "role_arn"
	keyBucket       = "bucket"
	keyRegion       = "region"
	keyEndpoint     = "endpoint"
	keyAddressing   = "addressing"
	keyAuthority    = "ca_certificate"
	keySTSEndpoint  = "sts_endpoint"
)

// The ways to sign in.
const (
	byKeys         = "keys"
	byRole         = "role"
	byKeysAndRole  = "keys_and_role"
	byBucketPolicy = "bucket_policy"
	byAmbient      = "ambient"
	byNobody       = "public"
)

var (
	regionName  = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9-]{0,62}$`)
	roleARN     = regexp.MustCompile(`^arn:[a-z-]+:iam:[a-z0-9-]*:[A-Za-z0-9]*:role/[!-~]+$`)
	accessKeyID = regexp.MustCompile(`^[!-~]{1,256}$`)
)

// Connector describes S3.
func Connector() connectors.Connector {
	return connectors.Connector{
		Kind:        Kind,
		Label:       "Amazon S3",
		Help:        "Files in Amazon S3, or in a store that speaks its API.",
		Settings:    append(signInSettings(), placeSettings()...),
		Files:       true,
		PathExample: "bucket/events/**/*.csv",
		Open:        open,
		Guide:       guide,
	}
}

func when(ways ...string) *connectors.Condition {
	return &connectors.Condition{Key: keyAuth, Values: ways}
}

func matching(pattern *regexp.Regexp, otherwise string) func(string) string {
	return func(value string) string {
		if pattern.MatchString(value) {
			return ""
		}
		return otherwise
	}
}

func signInSettings() []connectors.Setting {
	withKeys := when(byKeys, byKeysAndRole)
	return []connectors.Setting{{
		Key: keyAuth, Label: "Sign in with", Type: connectors.OneOf, Required: true, Default: byKeys,
		Help: "How Decant proves that it may read the files.",
		Choices: []connectors.Choice{
			{Value: byKeys, Label: "Access keys"},
			{Value: byRole, Label: "A role that this server assumes", Ambient: true},
			{Value: byKeysAndRole, Label: "A role, assumed with access keys"},
			{Value: byBucketPolicy, Label: "A bucket policy that names this server", Ambient: true},
			{Value: byAmbient, Label: "This server's own role", Ambient: true},
			{Value: byNobody, Label: "Nothing: the bucket is public"},
		},
	}, {
		Key: keyAccessKeyID, Label: "Access key ID", Type: connectors.Line, Required: true, When: withKeys,
		Help:    "The public half of the key.",
		Example: "AKIAIOSFODNN7EXAMPLE",
		Check:   matching(accessKeyID, "An access key ID has no spaces or accents. Paste it again."),
	}, {
		Key: keySecretKey, Label: "Secret access key", Type: connectors.Line, Required: true, Secret: true, When: withKeys,
		Help: "The secret half of the key.",
	}, {
		Key: keySessionToken, Label: "Session token", Type: connectors.Line, Secret: true, Advanced: true, When: withKeys,
		Help: "Only for temporary keys. They expire, so they do not suit a schedule.",
	}, {
		Key: keyRoleARN, Label: "Role ARN", Type: connectors.Line, Required: true, When: when(byRole, byKeysAndRole),
		Help:    "The role to assume. Its trust policy should require your team's external ID.",
		Example: "arn:aws:iam::123456789012:role/decant-reader",
		Check:   matching(roleARN, "Enter the role's whole ARN, such as arn:aws:iam::123456789012:role/decant-reader."),
	}}
}

func placeSettings() []connectors.Setting {
	return []connectors.Setting{{
		Key: keyBucket, Label: "Bucket", Type: connectors.Line,
		Help:    "Where browsing and the test start, with a folder if you like. Needed when the credentials may not list all buckets.",
		Example: "acme-exports/orders/",
		Check: func(value string) string {
			if _, _, err := objectstore.SplitPath(Kind, value); err != nil {
				return "Enter a bucket's name, with a folder if you like, such as acme-exports or acme-exports/orders/."
			}
			return ""
		},
	}, {
		Key: keyRegion, Label: "Region", Type: connectors.Line, Default: "us-east-1", Advanced: true,
		Help:    "The region to ask first. A bucket in another one is followed there.",
		Example: "eu-west-1",
		Check:   matching(regionName, "Enter a region's code, such as eu-west-1."),
	}, {
		Key: keyEndpoint, Label: "Endpoint", Type: connectors.Line, Advanced: true, Address: true,
		Help:    "The address of a store other than Amazon's, without the bucket.",
		Example: "https://storage.example.com:9000",
		Check:   connectors.CheckURL,
	}, {
		Key: keyAddressing, Label: "Addressing", Type: connectors.OneOf, Default: "auto", Advanced: true,
		Help: "Where the bucket's name goes in a request. Automatic is the path with an endpoint, and the host name without.",
		Choices: []connectors.Choice{
			{Value: "auto", Label: "Automatic"}, {Value: "path", Label: "In the path"}, {Value: "host", Label: "In the host name"},
		},
	}, {
		Key: keyAuthority, Label: "CA certificate", Type: connectors.Paragraph, Advanced: true, Address: true,
		Help:  "The authority that issued the endpoint's certificate, in PEM form, if it is a private one.",
		Check: connectors.CheckCertificates,
	}, {
		Key: keySTSEndpoint, Label: "STS endpoint", Type: connectors.Line, Advanced: true, Address: true,
		When:    when(byRole, byKeysAndRole, byBucketPolicy),
		Help:    "Where roles are assumed and identities looked up. By default the endpoint, or without one Amazon's STS in the region.",
		Example: "https://sts.eu-west-1.amazonaws.com",
		Check:   connectors.CheckURL,
	}}
}
