package secrets

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func keyring(t testing.TB, text string) *Keyring {
	t.Helper()
	ring, err := ParseKeys(text)
	require.NoError(t, err)
	return ring
}

func TestSealedTextOpensOnlyWithItsKeyAndOwner(t *testing.T) {
	old, next := NewKey(), NewKey()
	sealed := keyring(t, old).Seal([]byte("hunter2"), "cluster-1")
	assert.NotEqual(t, sealed, keyring(t, old).Seal([]byte("hunter2"), "cluster-1"))

	plain, err := keyring(t, next+", "+old).Open(sealed, "cluster-1")
	require.NoError(t, err)
	assert.Equal(t, "hunter2", string(plain))
	_, err = keyring(t, old).Open(sealed, "cluster-2")
	assert.ErrorContains(t, err, "damaged")
	_, err = keyring(t, next).Open(sealed, "cluster-1")
	assert.ErrorContains(t, err, "DECANT_SECRET_KEY")
}

func TestKeysMustBe32Bytes(t *testing.T) {
	keyring(t, strings.Repeat("ab", 32))
	for _, text := range []string{"", "a passphrase", strings.Repeat("ab", 16), NewKey() + ",x"} {
		_, err := ParseKeys(text)
		assert.ErrorContains(t, err, "32 bytes")
	}
}

func TestProcessesThatStartTogetherShareOnePrivateKeyFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "secret.key")
	rings := make([]*Keyring, 8)
	var starts sync.WaitGroup
	for i := range rings {
		starts.Go(func() { rings[i], _ = LoadKeyFile(path) })
	}
	starts.Wait()
	for _, ring := range rings {
		_, err := ring.Open(rings[0].Seal(nil, ""), "")
		assert.NoError(t, err)
	}
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
}

func TestPasswordHashes(t *testing.T) {
	hash := HashPassword("correct horse")
	assert.True(t, strings.HasPrefix(hash, "$argon2id$v=19$"))
	assert.NotEqual(t, hash, HashPassword("correct horse"))
	assert.True(t, PasswordMatches(hash, "correct horse"))
	assert.False(t, PasswordMatches(hash, "correct horsE"))
	assert.False(t, PasswordMatches("", ""))
}

func FuzzOpen(f *testing.F) {
	ring := keyring(f, strings.Repeat("ab", 32))
	f.Add(ring.Seal([]byte("plain"), "owner"))
	f.Fuzz(func(t *testing.T, sealed string) {
		if plain, err := ring.Open(sealed, "owner"); err == nil {
			assert.Equal(t, "plain", string(plain))
		}
	})
}
