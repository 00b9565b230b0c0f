package service

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"decant/clusters"
	"decant/connectors"
	"decant/dataset"
	"decant/formats/protobuf"
	"decant/ingest"
	"decant/ingest/streams"
	"decant/pinot"
	"decant/problem"
	"decant/store"
	"decant/stream"
)

// StreamRun creates a stream's table and sees it start consuming.
const StreamRun = store.StreamRun

const (
	// streamSampleLife keeps the preview's rows still while a person edits.
	streamSampleLife = 10 * time.Minute
	releasePatience  = 3 * time.Second
)

func (s *Service) isStream(connection Connection) bool {
	connector, _ := s.Registry().Lookup(connection.Kind)
	return connector.Stream || connector.Subscribed
}

// previewStream reports on the newest messages of the draft's stream. With a fault in the format, it returns what was
// detected beside the error.
func (s *Service) previewStream(ctx context.Context, draft Draft, connection Connection, options ingest.InspectOptions) (Preview, error) {
	if err := draft.Spec.Validate(); err != nil {
		return Preview{}, err
	}
	return withSource(ctx, s, draft.TeamID, connection.ID, func(ctx context.Context, explorer connectors.DataSourceExplorer) (Preview, error) {
		source, isStream := explorer.(connectors.MessageSource)
		if !isStream || draft.Spec.Source.Path == "" {
			return Preview{}, problem.New(problem.Invalid, "A stream cannot be queried. Choose a topic or a stream by its name.").At("source.query")
		}
		key := sampleKey{draft.ID, draft.Spec.Source, connection.Revision}
		kept, found := s.samples.Get(key)
		if !found || s.now().Sub(kept.taken) >= streamSampleLife || len(kept.messages) == 0 {
			messages, err := source.Latest(ctx, draft.Spec.Source.Path, connectors.SampleMessages)
			if err != nil {
				return Preview{}, inSource(err)
			}
			kept = keptSample{messages: messages, taken: s.now()}
			s.samples.Add(key, kept)
		}
		if _, subscribed := source.(connectors.SubscriptionSource); subscribed {
			return s.previewSubscription(ctx, source, draft.Spec, kept.messages, options)
		}
		if draft.Spec.IsSubscribed() {
			return Preview{}, dataset.NotSubscribed()
		}
		sample, err := streams.Decode(ctx, source, draft.Spec, kept.messages)
		if err != nil {
			return Preview{Format: &sample.Format}, err
		}
		release := s.releaseOf(ctx, draft)
		return s.inspectMessages(ctx, &sample.Format, func() (*ingest.Report, error) { return sample.Preview(ctx, draft.Spec, release, options) })
	})
}

// inspectMessages makes the preview of decoded messages, once it has its turn among the inspections.
func (s *Service) inspectMessages(ctx context.Context, format *stream.Format, inspect func() (*ingest.Report, error)) (preview Preview, err error) {
	preview.Format = format
	if err := s.inspecting.Acquire(ctx, 1); err != nil {
		return preview, err
	}
	defer s.inspecting.Release(1)
	if preview.Report, err = inspect(); err == nil {
		preview.Problems = preview.Report.Problems
	}
	return preview, err
}

// releaseOf assumes a current release while the draft's cluster cannot be asked. The review asks again.
func (s *Service) releaseOf(ctx context.Context, draft Draft) pinot.Capabilities {
	ctx, cancel := context.WithTimeout(ctx, releasePatience)
	defer cancel()
	if client, err := clusters.Connect(ctx, s.db, s.resources.Keys, draft.TeamID, draft.ClusterID); err == nil {
		defer client.Close()
		if release, err := client.Capabilities(ctx); err == nil {
			return release
		}
	}
	return pinot.Capabilities{NewerTransforms: true, KeepsFlattenedObjects: true}
}

// reviewStream completes the Review of a draft that has no gaps, and that reads a stream or has a stream's settings.
func (s *Service) reviewStream(ctx context.Context, r Review) (Review, error) {
	spec := r.Report.Spec
	switch {
	case r.Format == nil && spec.Stream.Mode.IsKeyed():
		r.Problems = append(r.Problems, dataset.KeysNeedStream())
	case r.Format == nil:
		r.Problems = append(r.Problems, dataset.NotAStream())
	case spec.Sync != (dataset.Sync{}):
		r.Problems.Add("sync", "Pinot reads a stream all the time, so it has no syncs. Remove the sync settings.")
	}
	if len(r.Problems) > 0 {
		return r, nil
	}
	ctx, cancel := context.WithTimeout(ctx, sourcePatience)
	defer cancel()
	planned := Dataset{TeamID: r.Draft.TeamID, ClusterID: r.Draft.ClusterID, Spec: spec}
	faults, err := verdict(fromSource(s.resources.WithStream(ctx, planned, func(table streams.Table) error {
		findings, err := table.Review(ctx)
		r.Stream = &findings
		return cmp.Or(err, s.checkStreamName(ctx, table.Pinot, &r))
	})))
	if r.Problems, r.Ready = append(r.Problems, faults...), len(faults) == 0; err != nil {
		return Review{}, err
	}
	if r.Schema, err = indented(spec.Schema()); err == nil && r.Stream != nil && r.Stream.Config != nil {
		r.TableConfig, err = indented(*r.Stream.Config)
	}
	return r, err
}

func (s *Service) checkStreamName(ctx context.Context, client *pinot.Client, r *Review) error {
	name := r.Report.Spec.Name
	namesakes, err := s.db.DatasetsNamed(ctx, r.Draft.ClusterID, name)
	switch {
	case err != nil:
		return err
	case slices.ContainsFunc(namesakes, func(d Dataset) bool { return d.State == Active }):
		return store.NameTaken(name)
	case slices.ContainsFunc(namesakes, Dataset.BeingDeleted):
		r.Notes = append(r.Notes, fmt.Sprintf("An earlier table named %s is still being deleted. The run will wait for its consumers to stop.", name))
		return nil
	default:
		return streams.CheckName(ctx, client, name)
	}
}

// DescriptorSet compiles a draft's .proto file to the descriptor file by which Pinot reads bare Protobuf.
func (s *Service) DescriptorSet(ctx context.Context, actor Actor, draftID string) ([]byte, error) {
	draft, err := s.Draft(ctx, actor, draftID)
	if err != nil {
		return nil, err
	}
	schema, err := protobuf.Compile(ctx, draft.Spec.Stream.Format.Schema, nil)
	if err != nil {
		return nil, problem.New(problem.Invalid, "The draft has no usable .proto file. Give it one; its preview then names any fault.").At("stream.format.schema").Because(err)
	}
	return schema.DescriptorSet()
}
