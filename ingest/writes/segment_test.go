package writes_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"decant/ingest/writes"
)

// With a random end of letters and digits, one name in about a thousand would be one that Pinot cannot load.
func TestNoSegmentNameEndsLikePinotsOwnFolder(t *testing.T) {
	for range 20_000 {
		name := writes.NewSegmentName("events")
		require.False(t, strings.HasSuffix(name, "v3"), name)
	}
}
