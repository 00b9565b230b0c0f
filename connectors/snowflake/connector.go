// Package snowflake reads tables and queries from Snowflake.
package snowflake

import (
	"context"
	"regexp"

	"decant/connectors"
	"decant/connectors/internal/cloud"
)

// Connector describes Snowflake.
func Connector() connectors.Connector {
	when := func(ways ...string) *connectors.Condition { return &connectors.Condition{Key: "auth", Values: ways} }
	return connectors.Connector{
		Kind: "snowflake", Label: "Snowflake", Help: "Read a table, a view or a query from Snowflake.",
		Rows: true, PathExample: "SALES.PUBLIC.ORDERS", Open: open, Guide: guide,
		Settings: []connectors.Setting{
			{
				Key: "account", Label: "Account identifier", Type: connectors.Line, Required: true, Address: true, Example: "myorg-myaccount", Check: checkAccount,
				Help: "What comes before .snowflakecomputing.com in the account's URL.",
			},
			{Key: "user", Label: "User", Type: connectors.Line, Required: true, Example: "DECANT", Help: "The login name."},
			{
				Key: "auth", Label: "Sign in with", Type: connectors.OneOf, Required: true, Default: "key_pair",
				Help: "A key pair suits scheduled syncs best, because it does not expire.",
				Choices: []connectors.Choice{
					{Value: "key_pair", Label: "A key pair"},
					{Value: "access_token", Label: "A programmatic access token"},
					{Value: "oauth", Label: "An OAuth access token"},
					{Value: "password", Label: "A password"},
				},
			},
			{
				Key: "private_key", Label: "Private key", Type: connectors.Paragraph, Required: true, Secret: true, When: when("key_pair"),
				Help: "The RSA key in PEM form, as in rsa_key.p8. It may be encrypted.",
			},
			{
				Key: "private_key_passphrase", Label: "Key passphrase", Type: connectors.Line, Secret: true, Verbatim: true, When: when("key_pair"),
				Help: "Needed only if the key is encrypted.",
			},
			{
				Key: "token", Label: "Token", Type: connectors.Line, Required: true, Secret: true, When: when("access_token", "oauth"),
				Help: "Decant does not renew it: enter a new one before it expires.",
			},
			{
				Key: "password", Label: "Password", Type: connectors.Line, Required: true, Secret: true, Verbatim: true, When: when("password"),
				Help: "It works only for a user who is not asked for a second factor.",
			},
			{Key: "role", Label: "Role", Type: connectors.Line, Example: "DECANT_READER", Help: "If empty, the user's default role."},
			{Key: "warehouse", Label: "Warehouse", Type: connectors.Line, Example: "COMPUTE_WH", Help: "What runs the reads. If empty, the user's default warehouse."},
			{Key: "database", Label: "Default database", Type: connectors.Line, Advanced: true, Help: "Where a query's names are looked up if they give no database."},
			{Key: "schema", Label: "Default schema", Type: connectors.Line, Advanced: true, Help: "Where a query's names are looked up if they give no schema."},
			{
				Key: "endpoint", Label: "Endpoint", Type: connectors.Line, Advanced: true, Address: true, Check: cloud.CheckEndpoint,
				Example: "https://myorg-myaccount.privatelink.snowflakecomputing.com", Help: "The account's URL, if it is not the usual one.",
			},
		},
	}
}

var (
	accountIdentifier = regexp.MustCompile(`^\w[\w-]*(\.[\w-]+){0,3}$`)
	wholeHost         = regexp.MustCompile(`(?i)snowflakecomputing`)
)

func checkAccount(value string) string {
	if !accountIdentifier.MatchString(value) || wholeHost.MatchString(value) {
		return "Enter only what stands between https:// and .snowflakecomputing.com, such as myorg-myaccount or xy12345.eu-west-1."
	}
	return ""
}

func guide(_ context.Context, values connectors.Values, _ connectors.Environment) []connectors.Snippet {
	name := func(key, placeholder string) string {
		if parts, err := splitPath(values[key]); err == nil && len(parts) == 1 {
			return joinPath(parts...)
		}
		return placeholder
	}
	role, database := name("role", "DECANT_READER"), name("database", "MY_DATABASE")
	schema := database + "." + name("schema", "MY_SCHEMA")
	return []connectors.Snippet{{
		Title: "A role that can only read", Help: "Run this as an administrator, with your own names.",
		Text: "CREATE ROLE IF NOT EXISTS " + role + ";\n" +
			"GRANT USAGE ON WAREHOUSE " + name("warehouse", "MY_WAREHOUSE") + " TO ROLE " + role + ";\n" +
			"GRANT USAGE ON DATABASE " + database + " TO ROLE " + role + ";\n" +
			"GRANT USAGE ON SCHEMA " + schema + " TO ROLE " + role + ";\n" +
			"GRANT SELECT ON ALL TABLES IN SCHEMA " + schema + " TO ROLE " + role + ";\n" +
			"GRANT ROLE " + role + " TO USER " + name("user", "MY_USER") + ";",
	}}
}
