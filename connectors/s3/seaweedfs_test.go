package s3_test

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/connectors/connectortest"
	"decant/connectors/s3"
	"decant/problem"
	"decant/testenv/s3server"
)

func conform(t *testing.T, server *s3server.Server) {
	var requests atomic.Int64
	counted := serve(t, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		forward(t, server.Endpoint).ServeHTTP(w, r)
	})
	connectortest.Run(t, connectortest.Subject{
		Connector:       s3.Connector(),
		Values:          server.Settings(),
		WrongCredential: with(server.Settings(), "secret_access_key", "planted/wrong+secret", "endpoint", counted),
		LoginAttempts:   func() int { return int(requests.Load()) },
		At:              func(address string) connectors.Values { return with(server.Settings(), "endpoint", "http://"+address) },
		Crowded: func(t *testing.T) (string, []string) {
			objects := map[string][]byte{}
			var names []string
			for i := range 110 {
				names = append(names, fmt.Sprint(i, ".csv"), fmt.Sprint("day=", i))
				objects[names[2*i]], objects[names[2*i+1]+"/a.csv"] = []byte("1"), []byte("1")
			}
			server.PutAll(t, s3server.Bucket, "crowded/", objects)
			return "data/crowded/", names
		},
		PutFiles: func(t *testing.T, files map[string][]byte) connectors.Selection {
			folder := rand.Text() + "/"
			server.PutAll(t, s3server.Bucket, folder, files)
			return connectors.Selection{Path: "data/" + folder}
		},
		ReplaceFile: func(t *testing.T, selection connectors.Selection, name string, content []byte) {
			server.Put(t, s3server.Bucket, strings.TrimPrefix(selection.Path, "data/")+name, content)
		},
	})
}

func TestR35MoreThanAThousandObjects(t *testing.T) {
	server := s3server.Start(t)
	objects := map[string][]byte{"": nil, "_SUCCESS": nil}
	for i := range 1001 {
		objects[fmt.Sprintf("many/%04d.csv", i)] = fmt.Appendf(nil, "id\n%d\n", i)
	}
	server.PutAll(t, s3server.Bucket, "r35/", objects)
	server.Put(t, s3server.Bucket, "r35/other/last.csv", []byte("id\n0\n"))
	explorer := connect(t, server.Settings())

	rows := map[string]bool{}
	for _, file := range list(t, explorer, "data/r35/many") {
		content, err := connectortest.ReadFile(t.Context(), file)
		require.NoError(t, err)
		rows[strings.TrimPrefix(string(content), "id\n")] = true
	}
	assert.Len(t, rows, 1001)
	assert.Len(t, list(t, explorer, "data/r35/"), 1002, "the marker and _SUCCESS are no files")
	assert.Equal(t, []string{"s3://data/r35/other/last.csv"}, names(list(t, explorer, "data/r35/[o]*/*.csv")), "after a jump past many/")
}

func TestOnSeaweedFS(t *testing.T) {
	server := s3server.Start(t)
	server.PutAll(t, s3server.Bucket, "logs/", map[string][]byte{
		"a.csv": {1}, "a.csv.bak": {1}, "b.json": {1}, "2023/c.csv": {1}, "2024/01/d.csv": {1},
		"_SUCCESS": {}, ".e.csv": {1}, "_temporary/f.csv": {1},
	})
	server.Put(t, s3server.Bucket, "logs-old/g.csv", []byte{1})
	server.Put(t, s3server.PublicBucket, "open.csv", []byte("id\n1\n"))
	explorer := connect(t, server.Settings())
	logs := connectors.Selection{Path: "data/logs/"}

	t.Run("Conformance", func(t *testing.T) { conform(t, server) })

	t.Run("Paths", func(t *testing.T) {
		for path, want := range map[string][]string{
			"data/logs/**/*.csv":       {"2023/c.csv", "2024/01/d.csv", "a.csv"},
			"s3://data/logs/*.csv":     {"a.csv"},
			"data/logs":                {"2023/c.csv", "2024/01/d.csv", "a.csv", "a.csv.bak", "b.json"},
			"s3a://data/logs/a.csv":    {"a.csv"},
			"data/logs/{2024,2023}/":   {"2023/c.csv", "2024/01/d.csv"},
			"data/logs/_temporary":     {"_temporary/f.csv"},
			"data/logs/a.cs":           nil,
			"data/logs/nothing/*.json": nil,
		} {
			var got []string
			for _, file := range list(t, explorer, path) {
				got = append(got, strings.TrimPrefix(file.Name, "s3://data/logs/"))
			}
			assert.Equal(t, want, got, path)
		}
	})

	t.Run("WhatIsBrowsedCanBeSelected", func(t *testing.T) {
		objects := map[string][]byte{}
		for _, name := range []string{"a*b", "a?b", "axb", "a[x]b", "{a,b}", "a b", "a+b", "a%2Bb", "a#b", "a&<b>", "é", "a=b;c'd"} {
			objects[name] = []byte(name)
		}
		server.PutAll(t, s3server.Bucket, "odd [1] +/", objects)
		top, err := explorer.Explore(t.Context(), "data", "")
		require.NoError(t, err)
		folder := top.Nodes[len(top.Nodes)-1]
		require.Equal(t, "odd [1] +", folder.Name)
		page, err := explorer.Explore(t.Context(), folder.Path, "")
		require.NoError(t, err)
		require.Len(t, page.Nodes, len(objects))
		for _, node := range page.Nodes {
			files := list(t, explorer, node.Path)
			require.Equal(t, []string{"s3://data/odd [1] +/" + node.Name}, names(files))
			content, err := connectortest.ReadFile(t.Context(), files[0])
			require.NoError(t, err)
			assert.Equal(t, node.Name, string(content))
		}
	})

	t.Run("Buckets", func(t *testing.T) {
		made := server.NewBucket(t)
		page, err := explorer.Explore(t.Context(), "", "")
		require.NoError(t, err)
		assert.Contains(t, page.Nodes, connectors.Node{Name: made, Path: made + "/", Kind: "bucket", Explorable: true, Selectable: true})
		failure := connectortest.RequireFailureAt(t, explorer.Test(t.Context(), connectors.Selection{Path: "absent/"}), connectors.List)
		assert.Contains(t, failure.Detail, "no bucket")
		connectortest.RequireFailureAt(t, explorer.Test(t.Context(), connectors.Selection{Path: "gs://data/"}), connectors.List)
	})

	t.Run("KeyForOneBucket", func(t *testing.T) {
		reader := connect(t, with(server.Settings(), "access_key_id", server.ReaderKeys.ID, "secret_access_key", server.ReaderKeys.Secret, "bucket", "data"))
		checks := reader.Test(t.Context(), connectors.Selection{})
		connectortest.RequireFailureAt(t, checks, "")
		assert.Equal(t, connectors.Passed, checks[5].Verdict)
		other := connectors.Selection{Path: server.NewBucket(t)}
		assert.Contains(t, connectortest.RequireFailureAt(t, reader.Test(t.Context(), other), connectors.List).Remedy, "s3:ListBucket")
	})

	t.Run("KeyThatMayOnlyList", func(t *testing.T) {
		lister := connect(t, with(server.Settings(), "access_key_id", server.ListerKeys.ID, "secret_access_key", server.ListerKeys.Secret))
		assert.Contains(t, connectortest.RequireFailureAt(t, lister.Test(t.Context(), logs), connectors.Read).Remedy, "s3:GetObject")
	})

	t.Run("UnknownKey", func(t *testing.T) {
		checks := connect(t, with(server.Settings(), "access_key_id", "nobody")).Test(t.Context(), logs)
		assert.Contains(t, connectortest.RequireFailureAt(t, checks, connectors.Login).Detail, "not known")
	})

	t.Run("Public", func(t *testing.T) {
		anonymous := connect(t, connectors.Values{"auth": "public", "endpoint": server.Endpoint})
		content, err := connectortest.ReadFile(t.Context(), list(t, anonymous, "public/*.csv")[0])
		require.NoError(t, err)
		assert.Equal(t, "id\n1\n", string(content))
		assert.Contains(t, connectortest.RequireFailureAt(t, anonymous.Test(t.Context(), logs), connectors.List).Detail, "not open to the public")
	})

	t.Run("Ambient", func(t *testing.T) {
		setServerKeys(t, server.Keys.ID, server.Keys.Secret)
		for _, way := range []string{"ambient", "bucket_policy"} {
			own := connectIn(t, connectors.Values{"auth": way, "endpoint": server.Endpoint}, connectors.Environment{AllowAmbient: true})
			connectortest.RequireFailureAt(t, own.Test(t.Context(), logs), "")
		}
	})

	t.Run("Multipart", func(t *testing.T) {
		bucket, key, data := s3server.Bucket, "parts.bin", connectortest.Noise(1, 6<<20)
		started, err := server.Client.CreateMultipartUpload(t.Context(), &awss3.CreateMultipartUploadInput{Bucket: &bucket, Key: &key})
		require.NoError(t, err)
		var parts types.CompletedMultipartUpload
		for i, part := range [][]byte{data[:5<<20], data[5<<20:]} {
			number := new(int32(i + 1))
			sent, err := server.Client.UploadPart(t.Context(),
				&awss3.UploadPartInput{Bucket: &bucket, Key: &key, UploadId: started.UploadId, PartNumber: number, Body: bytes.NewReader(part)})
			require.NoError(t, err)
			parts.Parts = append(parts.Parts, types.CompletedPart{PartNumber: number, ETag: sent.ETag})
		}
		_, err = server.Client.CompleteMultipartUpload(t.Context(),
			&awss3.CompleteMultipartUploadInput{Bucket: &bucket, Key: &key, UploadId: started.UploadId, MultipartUpload: &parts})
		require.NoError(t, err)
		content, err := connectortest.ReadFile(t.Context(), list(t, explorer, "data/parts.bin")[0])
		require.NoError(t, err)
		assert.True(t, bytes.Equal(data, content))
	})

	t.Run("DeletedMeanwhile", func(t *testing.T) {
		server.Put(t, s3server.Bucket, "brief.csv", []byte("id\n"))
		file := list(t, explorer, "data/brief.csv")[0]
		server.Delete(t, s3server.Bucket, "brief.csv")
		_, err := connectortest.ReadFile(t.Context(), file)
		assert.Equal(t, problem.Conflict, problem.CodeOf(err))
	})
}
