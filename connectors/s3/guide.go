package s3

import (
	"context"
	"encoding/json"
	"regexp"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"decant/connectors"
	"decant/connectors/objectstore"
)

const identityTime = 3 * time.Second

type policy struct {
	Version   string
	Statement []statement
}

type statement struct {
	Effect    string
	Principal map[string]string `json:",omitempty"`
	Action    string
	Resource  string                       `json:",omitempty"`
	Condition map[string]map[string]string `json:",omitempty"`
}

func guide(ctx context.Context, values connectors.Values, env connectors.Environment) []connectors.Snippet {
	values = Connector().WithDefaults(values)
	permissions := func(holder string) connectors.Snippet {
		return snippet("Permissions policy", "Attach this to "+holder+". Files encrypted with a KMS key also need kms:Decrypt on it.", readStatements(values, nil))
	}
	switch values[keyAuth] {
	case byKeys:
		return []connectors.Snippet{permissions("the key's user")}
	case byAmbient:
		return []connectors.Snippet{permissions("this server's role")}
	case byBucketPolicy:
		principal, note := serverPrincipal(ctx, values, env)
		return []connectors.Snippet{snippet("Bucket policy",
			"Add these statements to the bucket's policy. Every team on this server can then read the files; a role keeps them to yours."+note,
			readStatements(values, map[string]string{"AWS": principal}))}
	case byRole:
		principal, note := serverPrincipal(ctx, values, env)
		return []connectors.Snippet{trustPolicy(principal, note, env), permissions("the role")}
	case byKeysAndRole:
		return []connectors.Snippet{trustPolicy("KEY_USER_ARN", " Replace KEY_USER_ARN with the ARN of the key's user.", env), permissions("the role")}
	}
	return nil
}

func snippet(title, help string, statements []statement) connectors.Snippet {
	text, _ := json.MarshalIndent(policy{Version: "2012-10-17", Statement: statements}, "", "  ") //nolint:errchkjson // only strings
	return connectors.Snippet{Title: title, Help: help, Text: string(text)}
}

func trustPolicy(principal, note string, env connectors.Environment) connectors.Snippet {
	trust := statement{Effect: "Allow", Principal: map[string]string{"AWS": principal}, Action: "sts:AssumeRole"}
	if env.ExternalID != "" {
		trust.Condition = map[string]map[string]string{"StringEquals": {"sts:ExternalId": env.ExternalID}}
	}
	return snippet("Trust policy", "Make this the role's trust policy."+note, []statement{trust})
}

// readStatements allow listing and reading the connection's bucket, or only its folder if it names one.
func readStatements(values connectors.Values, principal map[string]string) []statement {
	bucket, folder, err := objectstore.SplitPath(Kind, values[keyBucket])
	if err != nil {
		bucket = "YOUR_BUCKET"
	}
	resource := "arn:" + partition(values[keyRegion]) + ":s3:::" + bucket
	list := statement{Effect: "Allow", Principal: principal, Action: "s3:ListBucket", Resource: resource}
	if folder != "" {
		folder = strings.TrimSuffix(folder, "/") + "/"
		list.Condition = map[string]map[string]string{"StringLike": {"s3:prefix": folder + "*"}}
	}
	return []statement{list, {Effect: "Allow", Principal: principal, Action: "s3:GetObject", Resource: resource + "/" + folder + "*"}}
}

func partition(region string) string {
	switch {
	case strings.HasPrefix(region, "cn-"):
		return "aws-cn"
	case strings.HasPrefix(region, "us-gov-"):
		return "aws-us-gov"
	}
	return "aws"
}

var sessionARN = regexp.MustCompile(`^arn:([^:]+):sts::([^:]+):assumed-role/([^/]+)/.*$`)

// serverPrincipal returns the ARN by which a policy names this server, and a sentence if a person must check it.
func serverPrincipal(ctx context.Context, values connectors.Values, env connectors.Environment) (arn, note string) {
	const unknown, askForIt = "DECANT_SERVER_ARN", " Replace DECANT_SERVER_ARN with the ARN of this server's role, which an administrator can tell you."
	if !env.AllowAmbient || !regionName.MatchString(values[keyRegion]) {
		return unknown, askForIt
	}
	for _, key := range []string{keyEndpoint, keySTSEndpoint} {
		if values[key] != "" && connectors.CheckURL(values[key]) != "" {
			return unknown, askForIt
		}
	}
	ctx, cancel := context.WithTimeout(ctx, identityTime)
	defer cancel()
	client := httpClient(values)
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
