package pinot

import (
	"maps"
	"regexp"
)

var connectionKey = regexp.MustCompile(`(?i)broker|bootstrap|security\.|sasl\.|ssl\.|basic\.auth|endpoint|url|region|role|externalId|accessKey|secretKey`)

// IsConnectionKey reports whether a key of a stream's config says where or as whom Pinot connects.
func IsConnectionKey(key string) bool { return connectionKey.MatchString(key) }

// reconnect gives a stream's config what a connection decides, so that tuning done in Pinot survives.
func reconnect(stored, wanted map[string]string) {
	maps.DeleteFunc(stored, func(key, _ string) bool { return IsConnectionKey(key) })
	for key, value := range wanted {
		if IsConnectionKey(key) || key == "stream.kafka.isolation.level" {
			stored[key] = value
		}
	}
}
