// Package secrets encrypts what must be read back, and hashes what need only be recognised.
package secrets

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"strings"

	"decant/problem"
)

const (
	keyBytes = 32
	format   = "v1"
)

// Keyring seals with its first key and opens with any of them, so that a key can be replaced.
type Keyring struct {
	current string
	keys    map[string]cipher.AEAD
	// path is the file that the keys came from, if any.
	path string
}

// NewKey returns a random key in the form that ParseKeys reads.
func NewKey() string {
	key := make([]byte, keyBytes)
	_, _ = rand.Read(key) // never fails
	return base64.StdEncoding.EncodeToString(key)
}

// ParseKeys reads keys of 32 bytes each, in base64 or hex, separated by commas or white space.
func ParseKeys(text string) (*Keyring, error) {
	invalid := problem.New(problem.Invalid, "The secret key must be 32 bytes in base64 or hex. Make one with `openssl rand -base64 32`.")
	ring := &Keyring{keys: map[string]cipher.AEAD{}}
	for field := range strings.FieldsSeq(strings.ReplaceAll(text, ",", " ")) {
		key, err := hex.DecodeString(field)
		if err != nil {
			key, err = base64.StdEncoding.DecodeString(field)
		}
		if err != nil || len(key) != keyBytes {
			return nil, invalid
		}
		block, err := aes.NewCipher(key)
		if err != nil {
			return nil, err
		}
		digest := sha256.Sum256(append([]byte("decant key id "), key...))
		id := hex.EncodeToString(digest[:4])
		if ring.keys[id], err = cipher.NewGCMWithRandomNonce(block); err != nil {
			return nil, err
		}
		if ring.current == "" {
			ring.current = id
		}
	}
	if ring.current == "" {
		return nil, invalid
	}
	return ring, nil
}

// Seal encrypts plain with AES-256-GCM. The result names its key, and opens only for the same owner, such as a record's id.
func (k *Keyring) Seal(plain []byte, owner string) string {
	k = k.latest()
	sealed := k.keys[k.current].Seal(nil, nil, plain, []byte(owner))
	return format + ":" + k.current + ":" + base64.StdEncoding.EncodeToString(sealed)
}

// Open reverses Seal.
func (k *Keyring) Open(sealed, owner string) ([]byte, error) {
	damaged := problem.New(problem.Conflict, "A stored secret is damaged. Enter it again.")
	parts := strings.Split(sealed, ":")
	if len(parts) != 3 || parts[0] != format {
		return nil, damaged
	}
	key, ok := k.latest().keys[parts[1]]
	if !ok {
		return nil, problem.New(problem.Conflict,
			"A stored secret was encrypted with key %s, which this process lacks. Give every process the same DECANT_SECRET_KEY, or enter the secret again.", parts[1])
	}
	data, err := base64.StdEncoding.DecodeString(parts[2])
	if err != nil {
		return nil, damaged
	}
	plain, err := key.Open(nil, nil, data, []byte(owner))
	if err != nil {
		return nil, damaged
	}
	return plain, nil
}
