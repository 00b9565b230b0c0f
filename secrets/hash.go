package secrets

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"strings"

	"golang.org/x/crypto/argon2"
)

// The cost of a new password hash. A stored hash names its own, so these can rise.
const (
	memoryKiB = 19 * 1024
	passes    = 2
	lanes     = 1

	saltBytes  = 16
	hashBytes  = 32
	costFormat = "m=%d,t=%d,p=%d"
)

// NewToken returns a token that cannot be guessed and is safe in a URL or a cookie.
func NewToken() string { return strings.ToLower(rand.Text() + rand.Text()) }

// HashToken returns what to store in place of a token.
func HashToken(token string) []byte {
	digest := sha256.Sum256([]byte(token))
	return digest[:]
}

// HashPassword returns a salted argon2id hash in the PHC string format.
func HashPassword(password string) string {
	salt := make([]byte, saltBytes)
	_, _ = rand.Read(salt) // never fails
	hash := argon2.IDKey([]byte(password), salt, passes, memoryKiB, lanes, hashBytes)
	return fmt.Sprintf("$argon2id$v=%d$"+costFormat+"$%s$%s", argon2.Version, memoryKiB, passes, lanes,
		base64.RawStdEncoding.EncodeToString(salt), base64.RawStdEncoding.EncodeToString(hash))
}

// PasswordMatches reports whether stored is the hash of password. It takes as long when stored is empty, so that
// the time of a refusal does not tell who has an account.
func PasswordMatches(stored, password string) bool {
	parts := strings.Split(stored, "$")
	if len(parts) != 6 || parts[1] != "argon2id" {
		HashPassword(password)
		return false
	}
	var memory, time uint32
	var threads uint8
	_, costErr := fmt.Sscanf(parts[3], costFormat, &memory, &time, &threads)
	salt, saltErr := base64.RawStdEncoding.DecodeString(parts[4])
	want, hashErr := base64.RawStdEncoding.DecodeString(parts[5])
	if costErr != nil || saltErr != nil || hashErr != nil || time == 0 || threads == 0 {
		return false
	}
	return subtle.ConstantTimeCompare(want, argon2.IDKey([]byte(password), salt, time, memory, threads, hashBytes)) == 1
}
