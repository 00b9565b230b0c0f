// Package upload is the source for files that people send from their own machines.
package upload

import (
	"context"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	"decant/connectors"
	"decant/filestore"
	"decant/problem"
	"decant/wording"
)

// Kind names the connector.
const Kind = "upload"

const pageSize = 200

// File is an upload that the file store holds. Its content never changes.
type File struct {
	ID, Name    string
	Size        int64
	Fingerprint string
	CreatedAt   time.Time
}

// Connector describes uploads. They need no connection, so it has no settings and opens an empty Source:
// use New for one with files.
func Connector() connectors.Connector {
	return connectors.Connector{
		Kind:           Kind,
		Label:          "Upload",
		Help:           "Files sent from your own machine.",
		Settings:       []connectors.Setting{},
		Files:          true,
		Connectionless: true,
		PathExample:    "orders.csv",
		Open: func(context.Context, connectors.Values, connectors.Environment) (connectors.DataSourceExplorer, error) {
			return New(nil, nil), nil
		},
	}
}

// Source is a list of uploads. An empty Path selects them all, and a name selects one.
type Source struct{ files []connectors.File }

// New returns the Source of some uploads. Where names repeat, the later become "name (2)" and so on.
func New(store *filestore.Store, uploads []File) *Source {
	files := make([]connectors.File, len(uploads))
	taken := map[string]bool{}
	for i, upload := range uploads {
		name := upload.Name
		for n := 2; taken[name]; n++ {
			name = upload.Name + " (" + strconv.Itoa(n) + ")"
		}
		taken[name] = true
		files[i] = connectors.File{
			Name: name, Version: upload.Fingerprint, Size: upload.Size, Modified: upload.CreatedAt,
			Open: func(ctx context.Context) (connectors.Content, error) { return open(ctx, store, upload) },
		}
	}
	slices.SortFunc(files, func(a, b connectors.File) int { return strings.Compare(a.Name, b.Name) })
	return &Source{files: files}
}

func open(ctx context.Context, store *filestore.Store, upload File) (connectors.Content, error) {
	if err := connectors.Interrupted(ctx); err != nil {
		return nil, err
	}
	file, err := store.Open(filestore.UploadKey(upload.ID))
	if err != nil {
		return nil, err
	}
	if file.Size() != upload.Size {
		_ = file.Close()
		return nil, problem.New(problem.Conflict, "The stored copy of %s is no longer what was uploaded. Upload it again.", wording.Value(upload.Name))
	}
	return file, nil
}

// Files implements connectors.FileSource.
func (s *Source) Files(ctx context.Context, selection connectors.Selection) iter.Seq2[connectors.File, error] {
	return func(yield func(connectors.File, error) bool) {
		if err := connectors.Interrupted(ctx); err != nil {
			yield(connectors.File{}, err)
			return
		}
		for _, file := range s.files {
			if (selection.Path == "" || selection.Path == file.Name) && !yield(file, nil) {
				return
			}
		}
	}
}

// Sample implements connectors.DataSourceExplorer.
func (s *Source) Sample(ctx context.Context, selection connectors.Selection) (connectors.Sample, error) {
	var sample connectors.Sample
	for file, err := range s.Files(ctx, selection) {
		if err != nil {
			return connectors.Sample{}, err
		}
		if sample.Files = append(sample.Files, file); len(sample.Files) == connectors.SampleFiles {
			break
		}
	}
	return sample, nil
}

// Explore implements connectors.DataSourceExplorer. Every file is at the root.
func (s *Source) Explore(ctx context.Context, path, pageToken string) (connectors.Page, error) {
	if path != "" {
		return connectors.Page{}, problem.New(problem.NotFound, "Uploads have no folders. Leave the path empty.")
	}
	page := connectors.Page{Nodes: []connectors.Node{}}
	for _, file := range s.files {
		if file.Name < pageToken {
			continue
		}
		if len(page.Nodes) == pageSize {
			page.NextToken = file.Name
			break
		}
		page.Nodes = append(page.Nodes, connectors.Node{
			Name: file.Name, Path: file.Name, Kind: "file", Selectable: true, Bytes: &file.Size, Modified: file.Modified,
		})
	}
	return page, connectors.Interrupted(ctx)
}

// Test implements connectors.DataSourceExplorer. It checks that the file store still holds the selection.
func (s *Source) Test(ctx context.Context, selection connectors.Selection) []connectors.Check {
	return connectors.RunSteps(ctx, connectors.Step{Stage: connectors.Read, Run: func(ctx context.Context) connectors.Check {
		opened := 0
		for file, err := range s.Files(ctx, selection) {
			var content connectors.Content
			if err == nil {
				content, err = file.Open(ctx)
			}
			if err != nil {
				return connectors.Fail(err.Error(), "Upload "+wording.Value(file.Name)+" again.")
			}
			_ = content.Close()
			opened++
		}
		if opened == 0 {
			return connectors.Skip("There is no file to read.")
		}
		return connectors.Pass("Opened %s.", wording.Count(opened, "file", "files"))
	}})
}

// Close implements io.Closer. The uploads stay in the file store.
func (s *Source) Close() error { return nil }
