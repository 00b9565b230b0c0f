package snowflake

import (
	"crypto/rsa"
	"crypto/x509"
	"encoding/asn1"
	"encoding/base64"
	"encoding/pem"
	"regexp"
	"strings"

	"github.com/youmark/pkcs8"

	"decant/connectors"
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
	case !strings.Contains(text, "ENCRYPTED PRIVATE KEY") && !quickToDecrypt(der):
		return nil, fault("private_key", "This is not a private key in PKCS #8 or plain PKCS #1 form. Paste all of rsa_key.p8, not the public key.")
	case !quickToDecrypt(der):
		return nil, fault("private_key", "The key is cut short, or not encrypted by PBKDF2 in at most 2,000,000 rounds. Encrypt it again with: openssl pkcs8 -topk8 -v2 aes256")
	case passphrase == "":
		return nil, fault("private_key_passphrase", "The key is encrypted. Enter its passphrase.")
	}
	if key := decrypt(der, passphrase); key != nil {
		return key, nil
	}
	return nil, fault("private_key_passphrase", "The passphrase does not open the key, or it is no RSA key. Check both.")
}

// quickToDecrypt reports whether der is an encrypted key that cannot hold up the server: a key states its own cost.
func quickToDecrypt(der []byte) bool {
	var sealed struct {
		Scheme struct {
			ID         asn1.ObjectIdentifier
			Parameters struct {
				Derivation struct {
					ID         asn1.ObjectIdentifier
					Parameters struct {
						Salt   []byte
						Rounds int
					}
				}
			}
		}
	}
	_, err := asn1.Unmarshal(der, &sealed)
	derivation, pbkdf2 := sealed.Scheme.Parameters.Derivation, asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 5, 12}
	return err == nil && derivation.ID.Equal(pbkdf2) && derivation.Parameters.Rounds <= 2_000_000
}

func decrypt(der []byte, passphrase string) (key *rsa.PrivateKey) {
	// The library panics on a ciphertext or an initial vector of the wrong length.
	defer func() { _ = recover() }()
	key, _ = pkcs8.ParsePKCS8PrivateKeyRSA(der, []byte(passphrase))
	return key
}
