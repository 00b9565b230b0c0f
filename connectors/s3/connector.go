// Package s3 is the source for Amazon S3 and the stores that speak its API.
package s3

import (
	"slices"

	"decant/connectors"
	"decant/connectors/internal/amazon"
	"decant/connectors/objectstore"
)

// Kind names the connector. It is also the scheme of its files' names.
const Kind = "s3"

// The keys of the settings.
const (
	keyAuth         = amazon.KeyAuth
	keyAccessKeyID  = amazon.KeyAccessKeyID
	keySecretKey    = amazon.KeySecretKey
	keySessionToken = amazon.KeySessionToken
	keyRoleARN      = amazon.KeyRoleARN
	keyBucket       = "bucket"
	keyRegion       = amazon.KeyRegion
	keyEndpoint     = amazon.KeyEndpoint
	keyAddressing   = "addressing"
	keyAuthority    = amazon.KeyAuthority
)

// The ways to sign in.
const (
	byKeys         = amazon.ByKeys
	byRole         = amazon.ByRole
	byKeysAndRole  = amazon.ByKeysAndRole
	byBucketPolicy = "bucket_policy"
	byAmbient      = amazon.ByAmbient
	byNobody       = "public"
)

// Connector describes S3.
func Connector() connectors.Connector {
	return connectors.Connector{
		Kind:  Kind,
		Label: "Amazon S3",
		Help:  "Files in Amazon S3, or in a store that speaks its API.",
		Settings: slices.Concat(amazon.SignInSettings(
			connectors.Choice{Value: byBucketPolicy, Label: "A bucket policy that names this server", Ambient: true},
			connectors.Choice{Value: byNobody, Label: "Nothing: the bucket is public"},
		), placeSettings(), amazon.EndpointSettings(byBucketPolicy)),
		Files:       true,
		Shares:      true,
		PathExample: "bucket/events/**/*.csv",
		Open:        open,
		Guide:       guide,
	}
}

func placeSettings() []connectors.Setting {
	return []connectors.Setting{{
		Key: keyBucket, Label: "Bucket", Type: connectors.Line,
		Help:    "Where browsing and the test start, with a folder if you like. Needed when the credentials may not list all buckets.",
		Example: "acme-exports/orders/",
		Check:   objectstore.CheckHome(Kind, "bucket"),
	}, {
		Key: keyRegion, Label: "Region", Type: connectors.Line, Default: "us-east-1", Advanced: true,
		Help:    "The region to ask first. A bucket in another one is followed there.",
		Example: "eu-west-1",
		Check:   amazon.CheckRegion,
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
	}}
}
