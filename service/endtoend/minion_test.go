package endtoend

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/dataset"
	"decant/service"
	"decant/testenv"
	"decant/testenv/s3server"
)

func TestADatasetMovesBetweenTheEnginesAndAMinionRunIsUndone(t *testing.T) {
	t.Parallel()
	table, server, s := testenv.TableName(t), s3server.Start(t), start(t)
	server.PutAll(t, s3server.Bucket, "orders/", map[string][]byte{"a.csv": []byte("id,city\n1,Oslo\n2,Lima\n"), "b.csv": []byte("id,city\n3,Pune\n")})
	spec := dataset.Spec{Name: table, Source: dataset.Source{Connection: s.connect("s3", server.Settings()), Path: s3server.Bucket + "/orders/"}}

	draft := "drafts/" + call[service.Draft](s, http.MethodPost, "drafts", nothing{}).ID
	review := func(revision int, sortedBy string) service.Review {
		tried := spec
		tried.Sync.Engine, tried.Table.SortedColumn = dataset.Minion, sortedBy
		call[service.Draft](s, http.MethodPatch, draft, service.DraftChange{Revision: revision, Spec: &tried})
		review, err := s.Service.Review(t.Context(), s.Admin, strings.TrimPrefix(draft, "drafts/"))
		require.NoError(t, err)
		return review
	}
	assert.ErrorContains(t, review(1, "city").Problems, "do not sort rows")
	ready := review(2, "")
	require.True(t, ready.Ready, "%v", ready.Problems)
	assert.Regexp(t, "but not nulls.*keys go to Pinot", strings.Join(ready.Notes, " "))
	s.signIn()
	assert.Contains(t, s.page("/"+draft+"/table"), `<option value="minion" selected`)

	// The direct engine puts both files into one segment, so the minions' run must carry b.csv over.
	first := s.succeed(s.queue(spec))
	_, err := s.Service.UpdateSync(t.Context(), s.Admin, first.DatasetID, service.SyncSettings{Sync: dataset.Sync{Engine: dataset.Minion}})
	require.NoError(t, err)
	server.Put(t, s3server.Bucket, "orders/a.csv", []byte("id,city\n1,Oslo\n4,Graz\n5,Linz\n"))
	run, err := s.Service.SyncNow(t.Context(), s.Admin, first.DatasetID)
	require.NoError(t, err)
	result := s.succeed(run).Result
	assert.Equal(t, []int64{3, 2, 1}, []int64{result.Receipt.Loaded, result.Removed, result.Carried})
	assert.Contains(t, strings.Join(result.Segments, " "), "_minion_")
	assert.Equal(t, "4", countRows(t, table))

	s.succeed(call[service.Run](s, http.MethodPost, "runs/"+run.ID+"/undo", nothing{}))
	assert.Equal(t, "3", countRows(t, table))
	transcript, err := os.ReadFile(s.transcript.Name())
	require.NoError(t, err)
	assert.NotContains(t, string(transcript)+s.Dump(t), server.Keys.Secret)
}
