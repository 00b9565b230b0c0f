package azureblob_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/sas"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/connectors/azureblob"
	"decant/connectors/connectortest"
	"decant/testenv/objectstores"
)

func connect(t *testing.T, values connectors.Values) connectors.DataSourceExplorer {
	explorer, err := azureblob.Connector().Connect(t.Context(), values, connectors.Environment{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, explorer.Close()) })
	return explorer
}

func list(t *testing.T, values connectors.Values, path string) ([]connectors.File, error) {
	return connectortest.ListFiles(t.Context(), connect(t, values).(connectors.FileSource), connectors.Selection{Path: path})
}

func TestAgainstAzurite(t *testing.T) {
	store := objectstores.Azure(t)
	t.Run("Conformance", func(t *testing.T) { connectortest.Run(t, store.Subject(azureblob.Connector())) })

	store.Put(t, "orders/a.csv", []byte("id\n1\n"))
	failsAt := func(t *testing.T, values connectors.Values, stage connectors.Stage) connectors.Check {
		checks := connect(t, values).Test(t.Context(), connectors.Selection{Path: "data/orders/"})
		if stage == "" {
			assert.Equal(t, connectors.Passed, checks[len(checks)-1].Verdict)
		}
		return connectortest.RequireFailureAt(t, checks, stage)
	}
	withSAS := func(t *testing.T, may sas.ContainerPermissions, lasts time.Duration) connectors.Values {
		address, err := store.Container.GetSASURL(may, time.Now().Add(lasts), nil)
		require.NoError(t, err)
		return store.With("auth", "sas", "account_key", "", "sas_token", address)
	}
	t.Run("SAS", func(t *testing.T) {
		values := withSAS(t, sas.ContainerPermissions{Read: true, List: true}, time.Hour)
		failsAt(t, values, "")
		_, values["sas_token"], _ = strings.Cut(values["sas_token"], "?")
		failsAt(t, values, "")
		assert.Contains(t, failsAt(t, withSAS(t, sas.ContainerPermissions{Read: true}, time.Hour), connectors.List).Remedy, "Read and List")
		assert.Contains(t, failsAt(t, withSAS(t, sas.ContainerPermissions{List: true}, time.Hour), connectors.Read).Remedy, "Read and List")
		assert.Contains(t, failsAt(t, withSAS(t, sas.ContainerPermissions{Read: true, List: true}, -time.Hour), connectors.Login).Remedy, "expired")
	})
	t.Run("ServicePrincipal", func(t *testing.T) {
		failsAt(t, store.Principal, "")
		wrong := connectors.Join(store.Principal, connectors.Values{"client_secret": "planted-wrong-secret"})
		assert.Contains(t, failsAt(t, wrong, connectors.Login).Detail, "Invalid client secret provided")
	})
	t.Run("APrivateContainerWithoutCredentials", func(t *testing.T) {
		assert.Contains(t, failsAt(t, store.With("auth", "public", "account_key", ""), connectors.List).Detail, "not open to the public")
	})
	t.Run("DataLakeFoldersAreNoFiles", func(t *testing.T) {
		_, err := store.Container.NewBlockBlobClient("lake/day=1").UploadBuffer(t.Context(), nil, &blockblob.UploadBufferOptions{Metadata: map[string]*string{"hdi_isfolder": new("true")}})
		require.NoError(t, err)
		store.Put(t, "lake/day=1/a.csv", []byte("id\n1\n"))
		files, err := list(t, store.Values, "az://data/lake/")
		require.NoError(t, err)
		require.Len(t, files, 1)
		assert.Equal(t, "az://data/lake/day=1/a.csv", files[0].Name)
	})
	t.Run("AnArchivedBlob", func(t *testing.T) {
		store.Put(t, "cold/a.csv", []byte("id\n1\n"))
		_, err := store.Container.NewBlobClient("cold/a.csv").SetTier(t.Context(), blob.AccessTierArchive, nil)
		require.NoError(t, err)
		files, err := list(t, store.Values, "data/cold/")
		if err == nil {
			_, err = connectortest.ReadFile(t.Context(), files[0])
		}
		assert.ErrorContains(t, err, "archived")
	})
}

func TestAnotherServiceIsNoEmptyContainer(t *testing.T) {
	for _, reply := range []string{`<html>Welcome</html>`, `<html><p></html>`, ``} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, reply) }))
		_, err := list(t, connectors.Values{"account": "acme", "auth": "public", "endpoint": server.URL}, "data/*.csv")
		assert.ErrorContains(t, err, "not as Blob Storage does", reply)
		server.Close()
	}
}

func TestASignatureStaysOutOfErrors(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	server.Close()
	values := connectors.Values{"account": "acme", "sas_token": "sv=2024-11-04&sig=planted%2Bsignature", "endpoint": server.URL}
	failure := connectortest.RequireFailureAt(t, connect(t, values).Test(t.Context(), connectors.Selection{}), connectors.OpenPort)
	_, err := connect(t, values).Explore(t.Context(), "data/", "")
	require.ErrorContains(t, err, "could not be reached")
	assert.NotContains(t, fmt.Sprintf("%+v %+v", failure, err), "planted")
}
