package iceberg

import "decant/connectors"

// The keys of the settings.
const (
	keyCatalog      = "catalog"
	keyURI          = "catalog_uri"
	keyWarehouse    = "warehouse"
	keyAuth         = "catalog_auth"
	keyToken        = "catalog_token"
	keyClientID     = "catalog_client_id"
	keyClientSecret = "catalog_client_secret"
	keyScope        = "catalog_scope"
	keyTokenURI     = "catalog_token_uri"
	keyAuthority    = "catalog_ca_certificate"
)

const (
	restCatalog = "rest"
	byToken     = "token"
	byClient    = "oauth2"
	byNobody    = "none"
)

func catalogSettings() []connectors.Setting {
	when := func(key, value string) *connectors.Condition {
		return &connectors.Condition{Key: key, Values: []string{value}}
	}
	withCatalog := when(keyCatalog, restCatalog)
	return []connectors.Setting{{
		Key: keyCatalog, Label: "Find tables", Type: connectors.OneOf, Required: true, Default: "none",
		Help:    "Use the catalog if the tables have one: only it knows for sure which commit is the latest.",
		Choices: []connectors.Choice{{Value: "none", Label: "By their folders"}, {Value: restCatalog, Label: "In a REST catalog"}},
	}, {
		Key: keyURI, Label: "Catalog address", Type: connectors.Line, Required: true, Address: true, When: withCatalog, Check: connectors.CheckURL,
		Example: "https://polaris.example.com/api/catalog", Help: "What other engines have as uri, without /v1. A table's path is then namespace.table.",
	}, {
		Key: keyWarehouse, Label: "Warehouse", Type: connectors.Line, When: withCatalog, Example: "analytics",
		Help: "The warehouse or catalog to ask for, if the service has several.",
	}, {
		Key: keyAuth, Label: "Sign in to the catalog with", Type: connectors.OneOf, Required: true, Default: byClient, When: withCatalog,
		Help: "The tables' files are read with the store's own settings, below.",
		Choices: []connectors.Choice{
			{Value: byClient, Label: "An OAuth client's ID and secret"}, {Value: byToken, Label: "A bearer token"}, {Value: byNobody, Label: "Nothing"},
		},
	}, {
		Key: keyToken, Label: "Token", Type: connectors.Line, Required: true, Secret: true, When: when(keyAuth, byToken),
		Help: "One that expires does not suit a schedule.",
	}, {
		Key: keyClientID, Label: "Catalog client ID", Type: connectors.Line, Required: true, When: when(keyAuth, byClient),
		Help: "The part of a credential before its colon.",
	}, {
		Key: keyClientSecret, Label: "Catalog client secret", Type: connectors.Line, Required: true, Secret: true, When: when(keyAuth, byClient),
		Help: "The part after it.",
	}, {
		Key: keyScope, Label: "Scope", Type: connectors.Line, Default: "catalog", When: when(keyAuth, byClient),
		Example: "PRINCIPAL_ROLE:ALL", Help: "What the token is asked for. Polaris wants PRINCIPAL_ROLE:ALL, or the name of a role.",
	}, {
		Key: keyTokenURI, Label: "Token endpoint", Type: connectors.Line, Advanced: true, Address: true, When: when(keyAuth, byClient), Check: connectors.CheckURL,
		Example: "https://login.example.com/oauth2/token", Help: "Where tokens are issued, if not by the catalog itself.",
	}, {
		Key: keyAuthority, Label: "The catalog's CA certificate", Type: connectors.Paragraph, Advanced: true, Address: true, When: withCatalog,
		Check: connectors.CheckCertificates, Help: "The authority that issued the catalog's certificate, in PEM form, if it is a private one.",
	}}
}
