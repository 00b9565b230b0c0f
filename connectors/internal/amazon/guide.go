package amazon

import (
	"context"
	"encoding/json"
	"regexp"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"decant/connectors"
)

const identityTime = 3 * time.Second

type policy struct {
	Version   string
	Statement []Statement
}

// Statement is one of a policy.
type Statement struct {
	Effect    string
	Principal map[string]string `json:",omitempty"`
	Action    string
	Resource  string                       `json:",omitempty"`
	Condition map[string]map[string]string `json:",omitempty"`
}

// Guide returns the policies for the connection's way to sign in. The note follows the help of the permissions.
func Guide(ctx context.Context, values connectors.Values, env connectors.Environment, allowed []Statement, note string) []connectors.Snippet {
	permissions := func(holder string) connectors.Snippet {
		return PolicySnippet("Permissions policy", "Attach this to "+holder+". "+note, allowed)
	}
	switch values[KeyAuth] {
	case ByKeys:
		return []connectors.Snippet{permissions("the key's user")}
	case ByAmbient:
		return []connectors.Snippet{permissions("this server's role")}
	case ByRole:
		principal, note := ServerPrincipal(ctx, values, env)
		return []connectors.Snippet{trustPolicy(principal, note, env), permissions("the role")}
	case ByKeysAndRole:
		return []connectors.Snippet{trustPolicy("KEY_USER_ARN", " Replace KEY_USER_ARN with the ARN of the key's user.", env), permissions("the role")}
	}
	return nil
}

// PolicySnippet returns a policy to paste.
func PolicySnippet(title, help string, statements []Statement) connectors.Snippet {
	text, _ := json.MarshalIndent(policy{Version: "2012-10-17", Statement: statements}, "", "  ") //nolint:errchkjson // only strings
	return connectors.Snippet{Title: title, Help: help, Text: string(text)}
}

func trustPolicy(principal, note string, env connectors.Environment) connectors.Snippet {
	trust := Statement{Effect: "Allow", Principal: map[string]string{"AWS": principal}, Action: "sts:AssumeRole"}
	if env.ExternalID != "" {
		trust.Condition = map[string]map[string]string{"StringEquals": {"sts:ExternalId": env.ExternalID}}
	}
	return PolicySnippet("Trust policy", "Make this the role's trust policy."+note, []Statement{trust})
}

// Partition returns the second part of the ARNs in a region.
func Partition(region string) string {
	switch {
	case strings.HasPrefix(region, "cn-"):
		return "aws-cn"
	case strings.HasPrefix(region, "us-gov-"):
		return "aws-us-gov"
	}
	return "aws"
}

var sessionARN = regexp.MustCompile(`^arn:([^:]+):sts::([^:]+):assumed-role/([^/]+)/.*$`)

// ServerPrincipal returns the ARN by which a policy names this server, and a sentence if a person must check it.
func ServerPrincipal(ctx context.Context, values connectors.Values, env connectors.Environment) (arn, note string) {
	const unknown, askForIt = "DECANT_SERVER_ARN", " Replace DECANT_SERVER_ARN with the ARN of this server's role, which an administrator can tell you."
	if !env.AllowAmbient || !RegionName.MatchString(values[KeyRegion]) {
		return unknown, askForIt
	}
	for _, key := range []string{KeyEndpoint, KeySTSEndpoint} {
		if values[key] != "" && connectors.CheckURL(values[key]) != "" {
			return unknown, askForIt
		}
	}
	ctx, cancel := context.WithTimeout(ctx, identityTime)
	defer cancel()
	client := HTTPClient(values)
	defer client.CloseIdleConnections()
	caller, err := stsClient(ambient(values), values, client).GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	if err != nil || aws.ToString(caller.Arn) == "" {
		return unknown, askForIt
	}
	if sessionARN.MatchString(*caller.Arn) {
		return sessionARN.ReplaceAllString(*caller.Arn, "arn:$1:iam::$2:role/$3"), " If this server's role has a path, add it after role/."
	}
	return *caller.Arn, ""
}
