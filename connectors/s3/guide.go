package s3

import (
	"context"
	"strings"

	"decant/connectors"
	"decant/connectors/internal/amazon"
	"decant/connectors/objectstore"
)

func guide(ctx context.Context, values connectors.Values, env connectors.Environment) []connectors.Snippet {
	if values = Connector().WithDefaults(values); values[keyAuth] != byBucketPolicy {
		return amazon.Guide(ctx, values, env, readStatements(values, nil), "Files encrypted with a KMS key also need kms:Decrypt on it.")
	}
	principal, note := amazon.ServerPrincipal(ctx, values, env)
	return []connectors.Snippet{amazon.PolicySnippet("Bucket policy",
		"Add these statements to the bucket's policy. Every team on this server can then read the files; a role keeps them to yours."+note,
		readStatements(values, map[string]string{"AWS": principal}))}
}

// readStatements allow listing and reading the connection's bucket, or only its folder if it names one.
func readStatements(values connectors.Values, principal map[string]string) []amazon.Statement {
	bucket, folder, err := objectstore.SplitPath(Kind, values[keyBucket])
	if err != nil {
		bucket = "YOUR_BUCKET"
	}
	resource := "arn:" + amazon.Partition(values[keyRegion]) + ":s3:::" + bucket
	list := amazon.Statement{Effect: "Allow", Principal: principal, Action: "s3:ListBucket", Resource: resource}
	if folder != "" {
		folder = strings.TrimSuffix(folder, "/") + "/"
		list.Condition = map[string]map[string]string{"StringLike": {"s3:prefix": folder + "*"}}
	}
	return []amazon.Statement{list, {Effect: "Allow", Principal: principal, Action: "s3:GetObject", Resource: resource + "/" + folder + "*"}}
}
