// Package sealedkey opens private keys in encrypted PKCS #8 form.
package sealedkey

import (
	"crypto"
	"encoding/asn1"

	"github.com/youmark/pkcs8"
)

// QuickToDecrypt reports whether der is an encrypted key that cannot hold up the server: a key states its own cost.
func QuickToDecrypt(der []byte) bool {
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

// Decrypt returns the key, or nil if the passphrase does not open it. Check QuickToDecrypt first.
func Decrypt(der []byte, passphrase string) (key crypto.PrivateKey) {
	// The library panics on a ciphertext or an initial vector of the wrong length.
	defer func() { _ = recover() }()
	if opened, err := pkcs8.ParsePKCS8PrivateKey(der, []byte(passphrase)); err == nil {
		return opened
	}
	return nil
}
