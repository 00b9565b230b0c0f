package sandbox

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPostgresIsPinnedForEverySupportedPlatform(t *testing.T) {
	for _, goos := range []string{"linux", "darwin"} {
		for _, goarch := range []string{"amd64", "arm64"} {
			artifact, err := postgresArtifact(goos, goarch)
			require.NoError(t, err)
			assert.Contains(t, artifact.Path, goos+"-"+goarch)
		}
	}
	_, err := postgresArtifact("linux", "riscv64")
	require.ErrorContains(t, err, "--database-url")
}
