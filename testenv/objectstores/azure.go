package objectstores

import (
	"context"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/testenv/emulator"
)

const azureAccount = "acme"

// Azurite is Microsoft's emulator of Blob Storage, over TLS. Its Values sign in with the account's key.
type Azurite struct {
	*Store
	// Container is Bucket, for the account's owner.
	Container *container.Client
	// Principal signs in at a mock of Entra ID, whose tokens Azurite checks but for their signature.
	Principal connectors.Values
}

// Azure starts Azurite.
func Azure(t testing.TB) Azurite {
	program := emulator.Program(t, "azurite-3.37.0", "azurite-blob")
	newKey := func() string { return base64.StdEncoding.EncodeToString([]byte(rand.Text())) }
	dir, port, key, clientSecret := t.TempDir(), emulator.FreePorts(t, 1)[0], newKey(), rand.Text()
	login := httptest.NewTLSServer(entraID(clientSecret))
	t.Cleanup(login.Close)

	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: login.Certificate().Raw})
	privateKey, err := x509.MarshalPKCS8PrivateKey(login.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "cert.pem"), certificate, 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "key.pem"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: privateKey}), 0o600))

	endpoint := "https://127.0.0.1:" + port + "/" + azureAccount
	credential, err := container.NewSharedKeyCredential(azureAccount, key)
	require.NoError(t, err)
	login.Client().Transport.(*http.Transport).DisableKeepAlives = true
	owner, err := container.NewClientWithSharedKeyCredential(endpoint+"/"+Bucket, credential, &container.ClientOptions{ClientOptions: azcore.ClientOptions{
		Transport: login.Client(), Retry: policy.RetryOptions{MaxRetries: -1}, Telemetry: policy.TelemetryOptions{Disabled: true},
	}})
	require.NoError(t, err)
	makeContainer := func(ctx context.Context) error {
		_, err := owner.Create(ctx, nil)
		return err
	}
	emulator.Launch(t, dir, makeContainer, []string{"PATH=" + filepath.Dir(program), "AZURITE_ACCOUNTS=" + azureAccount + ":" + key},
		program, "--blobHost", "127.0.0.1", "--blobPort", port, "--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck", "--silent",
		"--oauth", "basic", "--cert", "cert.pem", "--key", "key.pem")

	s := &Store{Values: connectors.Values{"account": azureAccount, "auth": "account_key", "account_key": key, "endpoint": endpoint, "ca_certificate": string(certificate)}}
	s.WrongValues = s.With("account_key", newKey())
	s.at = func(address string) connectors.Values { return s.With("endpoint", "https://"+address) }
	s.Put = func(t testing.TB, key string, content []byte) {
		_, err := owner.NewBlockBlobClient(key).UploadBuffer(t.Context(), content, nil)
		require.NoError(t, err)
	}
	return Azurite{Store: s, Container: owner, Principal: s.With("auth", "service_principal", "account_key", "",
		"tenant_id", "acme.example", "client_id", "decant", "client_secret", clientSecret, "login_endpoint", login.URL)}
}

func entraID(clientSecret string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.URL.Path != "/acme.example/oauth2/v2.0/token" || r.FormValue("client_secret") != clientSecret || r.FormValue("scope") != "https://storage.azure.com/.default" {
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprint(w, `{"error": "invalid_client", "error_description": "AADSTS7000215: Invalid client secret provided. Trace ID: 1"}`)
			return
		}
		encode, now := base64.RawURLEncoding.EncodeToString, time.Now().Unix()
		claims := fmt.Appendf(nil, `{"aud": "https://storage.azure.com", "iss": "https://sts.windows.net/acme/", "iat": %d, "nbf": %[1]d, "exp": %d}`, now-60, now+3600)
		fmt.Fprintf(w, `{"token_type": "Bearer", "expires_in": 3600, "access_token": "%s.%s.c2ln"}`, encode([]byte(`{"alg": "RS256", "typ": "JWT"}`)), encode(claims))
	}
}
