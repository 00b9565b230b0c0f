package snowflake

import (
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"regexp"
	"strings"

	"decant/connectors"
	"decant/connectors/internal/sealedkey"
	"decant/problem"
)

var pemDressing = regexp.MustCompile(`-----[A-Z ]+-----|\\n|\s`)

// parsePrivateKey takes a key in PEM form, also with its line breaks lost or escaped, or without its first and last lines.
func parsePrivateKey(text, passphrase string) (*rsa.PrivateKey, error) {
	fault := func(key, message string) error {
		return problem.New(problem.Invalid, "%s", message).At(connectors.Field(key))
	}
	var der []byte
	if block, _ := pem.Decode([]byte(text)); block != nil {
		der = block.Bytes
	} else {
		der, _ = base64.StdEncoding.DecodeString(pemDressing.ReplaceAllString(text, "")) // What is not base64 is no key below.
	}
	if key, err := x509.ParsePKCS1PrivateKey(der); err == nil {
		return key, nil
	}
	if key, err := x509.ParsePKCS8PrivateKey(der); err == nil {
		if key, ok := key.(*rsa.PrivateKey); ok {
			return key, nil
		}
		return nil, fault("private_key", "Snowflake takes only RSA keys. Make one with: openssl genrsa 2048")
	}
	switch {
	case !strings.Contains(text, "ENCRYPTED PRIVATE KEY") && !sealedkey.QuickToDecrypt(der):
		return nil, fault("private_key", "This is not a private key in PKCS #8 or plain PKCS #1 form. Paste all of rsa_key.p8, not the public key.")
	case !sealedkey.QuickToDecrypt(der):
		return nil, fault("private_key", "The key is cut short, or not encrypted by PBKDF2 in at most 2,000,000 rounds. Encrypt it again with: openssl pkcs8 -topk8 -v2 aes256")
	case passphrase == "":
		return nil, fault("private_key_passphrase", "The key is encrypted. Enter its passphrase.")
	}
	if key, ok := sealedkey.Decrypt(der, passphrase).(*rsa.PrivateKey); ok {
		return key, nil
	}
	return nil, fault("private_key_passphrase", "The passphrase does not open the key, or it is no RSA key. Check both.")
}
