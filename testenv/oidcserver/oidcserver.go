// Package oidcserver runs oidc-provider, a real OpenID provider for Node.js, on loopback.
package oidcserver

import (
	"context"
	_ "embed" // for the launcher
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"decant/testenv/emulator"
)

// The one client's dummy credentials.
const (
	ClientID     = "decant"
	ClientSecret = "dummy+oidc/secret"
)

//go:embed provider.mjs
var launcher []byte

// Account is what the provider says about a person.
type Account struct {
	Name          string   `json:"name"`
	Email         string   `json:"email"`
	EmailVerified bool     `json:"email_verified"`
	Groups        []string `json:"groups"`
}

// Server is a running provider. Its sign-in page has the field #account, for a subject, and a button "Cancel".
type Server struct {
	Issuer string

	dir      string
	accounts map[string]Account
}

// Start runs a provider until the test ends.
func Start(t testing.TB, redirectURL string) *Server {
	t.Helper()
	node := emulator.Program(t, "oidc-provider-9.13.3", "node")
	port := emulator.FreePorts(t, 1)[0]
	s := &Server{Issuer: "http://127.0.0.1:" + port, dir: t.TempDir(), accounts: map[string]Account{}}
	require.NoError(t, os.WriteFile(filepath.Join(s.dir, "provider.mjs"), launcher, 0o600))
	ready := func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", "127.0.0.1:"+port)
		if err != nil {
			return err
		}
		return conn.Close()
	}
	library := filepath.Join(node, "../../lib/node_modules/oidc-provider/lib/index.js")
	emulator.Launch(t, s.dir, ready, nil, node, "provider.mjs", library, port, ClientID, ClientSecret, redirectURL)
	return s
}

// SetAccount adds or changes the account of a subject.
func (s *Server) SetAccount(t testing.TB, subject string, account Account) {
	t.Helper()
	s.accounts[subject] = account
	text, err := json.Marshal(s.accounts)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(s.dir, "accounts.json"), text, 0o600))
}
