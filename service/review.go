package service

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"decant/dataset"
	"decant/ingest"
	"decant/ingest/publish"
	"decant/ingest/streams"
	"decant/pinot"
	"decant/problem"
	"decant/store"
)

// Review is the last look before a launch. Its Problems also hold each open question and the cluster's verdict.
type Review struct {
	Preview
	// Ready says that there are no Problems.
	Ready bool `json:"ready"`
	// Schema and TableConfig are Pinot's documents, indented. They are null until the Spec is complete.
	Schema      json.RawMessage `json:"schema"`
	TableConfig json.RawMessage `json:"table_config"`
	// Notes are worth reading, but stop nothing.
	Notes []string `json:"notes"`
	// AlreadyLoaded names the files that the table holds, which only LaunchInput.Again loads once more.
	AlreadyLoaded []string `json:"already_loaded"`
	// Stream is set for a stream table, whose TableConfig is its real-time half's, without secrets.
	Stream *streams.Findings `json:"stream,omitempty"`
}

// Review previews a draft and has its cluster check it. It creates nothing.
func (s *Service) Review(ctx context.Context, actor Actor, draftID string) (Review, error) {
	draft, err := s.Draft(ctx, actor, draftID)
	if err != nil {
		return Review{}, err
	}
	return s.review(ctx, actor, draft)
}

func (s *Service) review(ctx context.Context, actor Actor, draft Draft) (Review, error) {
	preview, err := s.preview(ctx, draft, cachedRows)
	if err != nil {
		return Review{}, err
	}
	r := Review{Preview: preview, Notes: []string{}, AlreadyLoaded: []string{}}
	r.findGaps()
	if len(r.Problems) > 0 {
		return r, nil
	}
	spec := r.Report.Spec
	if spec.IsSubscribed() && r.Format == nil {
		r.Problems = append(r.Problems, dataset.NotSubscribed())
		return r, nil
	}
	if spec.IsStream() || spec.Stream.Mode.IsKeyed() {
		return s.reviewStream(ctx, r)
	}
	if err := s.reviewEngine(ctx, actor, &r); err != nil {
		r.Problems, err = verdict(err)
		return r, err
	}
	spec = r.Report.Spec
	if r.Schema, err = indented(spec.Schema()); err != nil {
		return Review{}, err
	}
	if r.TableConfig, err = indented(spec.TableConfig()); err != nil {
		return Review{}, err
	}
	if err := s.checkSync(ctx, draft.TeamID, draft.Spec); err != nil {
		r.Problems, err = verdict(err)
		return r, err
	}
	ctx, cancel := context.WithTimeout(ctx, clusterPatience)
	defer cancel()
	faults, err := verdict(s.askCluster(ctx, actor, &r))
	r.Problems, r.Ready = append(r.Problems, faults...), err == nil && len(faults) == 0
	return r, err
}

// findGaps adds what the person has yet to give.
func (r *Review) findGaps() {
	switch spec := r.Draft.Spec; {
	case spec.Source.Connection != "" && !selects(spec):
		r.Problems.Add("source.path", "There is nothing to load. Choose what to read from the connection.")
	case len(r.Draft.Uploads) == 0 && !selects(spec):
		r.Problems.Add("file", "There is nothing to load. Add a file.")
	case spec.Name == "":
		r.Problems.Add("name", "The table has no name. Enter one.")
	case !selects(spec) && spec.Sync != (dataset.Sync{}):
		r.Problems.Add("sync", "Uploaded files cannot be synced. Remove the sync settings, or read from a connection.")
	}
	if r.Draft.ClusterID == "" {
		r.Problems.Add("cluster_id", "No Pinot cluster is registered. Register one; this draft will be kept.")
	}
	if r.Report == nil {
		return
	}
	for _, question := range r.Report.Choices {
		r.Problems = append(r.Problems, problem.New(problem.Question, "%s", question.Text))
	}
	if r.Draft.Kind == MendDraft && r.Report.Receipt.Loaded+r.Report.Receipt.Filtered == 0 {
		r.Problems.Add("mapping", "This Mapping still rejects every one of these rows. Mend the columns that they fail at.")
	}
}

func (s *Service) askCluster(ctx context.Context, actor Actor, r *Review) error {
	client, err := s.connect(ctx, actor, r.Draft.ClusterID)
	if err != nil {
		return err
	}
	defer client.Close()
	if r.Draft.Kind == CreateDraft {
		return s.checkNewTable(ctx, client, r, r.Report.Spec)
	}
	owner, err := s.db.Dataset(ctx, actor.TeamID, r.Draft.DatasetID)
	if err := cmp.Or(err, checkTakesFiles(owner)); err != nil || r.Draft.Kind == MendDraft {
		return err
	}
	if _, err := client.Table(ctx, owner.Name); problem.CodeOf(err) == problem.NotFound {
		r.Notes = append(r.Notes, fmt.Sprintf("The cluster no longer has table %s. This run will create it again, with only these files.", owner.Name))
		return nil
	} else if err != nil {
		return err
	}
	held, err := publish.Held(ctx, client, owner.Name)
	for _, upload := range r.Draft.Uploads {
		if slices.ContainsFunc(held, func(input publish.Input) bool { return input.Fingerprint == upload.Fingerprint }) {
			r.AlreadyLoaded = append(r.AlreadyLoaded, upload.Name)
		} else if slices.ContainsFunc(held, func(input publish.Input) bool { return input.Name == upload.Name }) {
			r.Notes = append(r.Notes, fmt.Sprintf("The table holds the rows of an earlier %s. This run adds all of this one's beside them, "+
				"and replaces none. To load only rows that were rejected, mend them from that run's page.", upload.Name))
		}
	}
	return err
}

func (s *Service) checkNewTable(ctx context.Context, client *pinot.Client, r *Review, spec dataset.Spec) error {
	namesakes, err := s.db.DatasetsNamed(ctx, r.Draft.ClusterID, spec.Name)
	switch {
	case err != nil:
		return err
	case slices.ContainsFunc(namesakes, func(d Dataset) bool { return d.State == Active }):
		return store.NameTaken(spec.Name)
	case slices.ContainsFunc(namesakes, Dataset.BeingDeleted):
		r.Notes = append(r.Notes, fmt.Sprintf("An earlier table named %s is still being deleted. The run will wait for that to finish.", spec.Name))
		return client.Validate(ctx, spec.Schema(), spec.TableConfig())
	default:
		return ingest.Check(ctx, client, spec)
	}
}

func indented[T pinot.Schema | pinot.TableConfig](document T) (json.RawMessage, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(document)
	return bytes.TrimSpace(out.Bytes()), err
}
