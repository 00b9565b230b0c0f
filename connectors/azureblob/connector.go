// Package azureblob is the source for Azure Blob Storage, also with Data Lake's hierarchical namespace.
package azureblob

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"net/url"
	"regexp"

	"decant/connectors"
	"decant/connectors/internal/cloud"
	"decant/connectors/objectstore"
)

// Kind names the connector.
const Kind = "azure-blob"

// scheme starts a file's name, as in az://container/key.
const scheme = "az"

// The keys of the settings.
const (
	keyAccount      = "account"
	keyAuth         = "auth"
	keyAccountKey   = "account_key"
	keySAS          = "sas_token"
	keyTenant       = "tenant_id"
	keyClient       = "client_id"
	keyClientSecret = "client_secret"
	keyContainer    = "container"
	keyEndpoint     = "endpoint"
	keyLogin        = "login_endpoint"
	keyAuthority    = "ca_certificate"
)

// The ways to sign in.
const (
	byKey       = "account_key"
	bySAS       = "sas"
	byPrincipal = "service_principal"
	byNobody    = "public"
)

var (
	accountName = regexp.MustCompile(`^[a-z0-9]{3,24}$`)
	directoryID = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9.-]{0,254}$`)
)

// Connector describes Azure Blob Storage.
func Connector() connectors.Connector {
	return connectors.Connector{
		Kind: Kind, Label: "Azure Blob Storage", Help: "Files in an Azure storage account, Data Lake Storage included.",
		Files: true, PathExample: "container/events/**/*.csv", Open: open, Guide: guide,
		Settings: append(signInSettings(), placeSettings()...),
	}
}

func when(way string) *connectors.Condition {
	return &connectors.Condition{Key: keyAuth, Values: []string{way}}
}

func signInSettings() []connectors.Setting {
	return []connectors.Setting{{
		Key: keyAccount, Label: "Storage account", Type: connectors.Line, Required: true, Address: true, Example: "acmeexports",
		Help:  "The account's name: the first part of its address.",
		Check: connectors.Matching(accountName, "Enter just the account's name: 3 to 24 lower-case letters and digits."),
	}, {
		Key: keyAuth, Label: "Sign in with", Type: connectors.OneOf, Required: true, Default: bySAS,
		Help: "How Decant proves that it may read the files. An account key can also write and delete, so prefer another way.",
		Choices: []connectors.Choice{
			{Value: bySAS, Label: "A shared access signature (SAS)"},
			{Value: byPrincipal, Label: "A service principal"},
			{Value: byKey, Label: "An account key"},
			{Value: byNobody, Label: "Nothing: the container is public"},
		},
	}, {
		Key: keySAS, Label: "SAS token", Type: connectors.Line, Required: true, Secret: true, When: when(bySAS),
		Help: "The token, or a whole SAS address. It needs the permissions Read and List.",
		Check: func(value string) string {
			if sasOf(value).Get("sig") == "" {
				return "The token has no sig= part. Paste all of it, as the portal shows it."
			}
			return ""
		},
	}, {
		Key: keyAccountKey, Label: "Account key", Type: connectors.Line, Required: true, Secret: true, When: when(byKey),
		Help: "One of the two keys under the account's Access keys.",
		Check: func(value string) string {
			if _, err := base64.StdEncoding.DecodeString(value); err != nil {
				return "An account key is Base64 text that ends in ==. Paste the key alone, not the connection string."
			}
			return ""
		},
	}, {
		Key: keyTenant, Label: "Tenant ID", Type: connectors.Line, Required: true, When: when(byPrincipal),
		Help:  "The directory that the application is registered in.",
		Check: connectors.Matching(directoryID, "Enter the directory's ID or its domain name."),
	}, {
		Key: keyClient, Label: "Client ID", Type: connectors.Line, Required: true, When: when(byPrincipal),
		Help:  "The application's ID.",
		Check: connectors.Matching(directoryID, "Enter the ID shown as Application (client) ID."),
	}, {
		Key: keyClientSecret, Label: "Client secret", Type: connectors.Line, Required: true, Secret: true, When: when(byPrincipal),
		Help: "The secret's value, not its ID.",
	}}
}

func placeSettings() []connectors.Setting {
	return []connectors.Setting{{
		Key: keyContainer, Label: "Container", Type: connectors.Line, Example: "exports/orders/", Check: objectstore.CheckHome(scheme, "container"),
		Help: "Where browsing and the test start, with a folder if you like. Needed when the credentials may not list all containers.",
	}, {
		Key: keyEndpoint, Label: "Endpoint", Type: connectors.Line, Advanced: true, Address: true, Check: checkEndpoint,
		Example: "https://acmeexports.blob.core.usgovcloudapi.net", Help: "The account's blob address, if it is not in Azure's public cloud.",
	}, {
		Key: keyLogin, Label: "Sign-in endpoint", Type: connectors.Line, Advanced: true, Address: true, When: when(byPrincipal), Check: cloud.CheckEndpoint,
		Example: "https://login.microsoftonline.us", Help: "The address of Microsoft Entra ID, if it is not that of the public cloud.",
	}, {
		Key: keyAuthority, Label: "CA certificate", Type: connectors.Paragraph, Advanced: true, Address: true, Check: connectors.CheckCertificates,
		Help: "The authority that issued the endpoints' certificates, in PEM form, if it is a private one.",
	}}
}

// checkEndpoint allows a path, where emulators and gateways put the account's name.
func checkEndpoint(value string) string {
	if sentence := connectors.CheckURL(value); sentence != "" {
		return sentence
	}
	address, _ := url.Parse(value)
	address.Path = ""
	return cloud.CheckEndpoint(address.String())
}

func guide(_ context.Context, values connectors.Values, _ connectors.Environment) []connectors.Snippet {
	if values[keyAuth] != byPrincipal {
		return nil
	}
	return []connectors.Snippet{{
		Title: "Let the service principal read the blobs",
		Help:  "Run this as an owner of the account. The roles Reader and Contributor do not cover its data.",
		Text: fmt.Sprintf("az role assignment create --assignee %s --role 'Storage Blob Data Reader' \\\n  --scope \"$(az storage account show --name %s --query id --output tsv)\"",
			cmp.Or(directoryID.FindString(values[keyClient]), "CLIENT_ID"), cmp.Or(accountName.FindString(values[keyAccount]), "ACCOUNT")),
	}}
}
