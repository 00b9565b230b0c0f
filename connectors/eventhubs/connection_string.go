package eventhubs

import (
	"net/url"
	"strings"
)

// connectionString is what Decant needs of one. The whole text is the password.
type connectionString struct {
	// host is the namespace's, and hub is set if the policy is that of one event hub.
	host, hub string
	// policy names the shared access policy, unless the text holds a signature in place of a key.
	policy string
	// credential is the key or the signature.
	credential string
}

// parse returns the parts of a connection string, or a sentence on what is wrong that repeats none of them.
func parse(text string) (parsed connectionString, fault string) {
	const copyAgain = " Copy the whole connection string from Shared access policies in the Azure portal."
	parts := map[string]string{}
	for part := range strings.SplitSeq(text, ";") {
		name, value, _ := strings.Cut(part, "=")
		parts[strings.ToLower(strings.TrimSpace(name))] = strings.TrimSpace(value)
	}
	parsed = connectionString{hub: parts["entitypath"], policy: parts["sharedaccesskeyname"], credential: parts["sharedaccesskey"]}
	if signature := parts["sharedaccesssignature"]; signature != "" {
		parsed.credential = signature
	} else if parsed.policy == "" {
		parsed.credential = ""
	}
	endpoint, err := url.Parse(parts["endpoint"])
	switch {
	case parts["accountname"] != "" || parts["hostname"] != "":
		return parsed, "This is the connection string of a storage account or an IoT hub. Use that of an Event Hubs namespace."
	case err != nil || endpoint.Scheme != "sb" || endpoint.Hostname() == "" || strings.Contains(endpoint.Host, ","):
		return parsed, "It must start like Endpoint=sb://NAMESPACE.servicebus.windows.net/." + copyAgain
	case parsed.credential == "":
		return parsed, "It lacks SharedAccessKeyName or SharedAccessKey." + copyAgain
	case strings.EqualFold(parts["usedevelopmentemulator"], "true"):
		return parsed, "Microsoft's emulator has no TLS. Reach it through a Kafka connection, with PLAIN as the user $ConnectionString."
	}
	parsed.host = endpoint.Hostname()
	return parsed, ""
}
