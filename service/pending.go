// Package service holds what a person can do, one operation each.
package service

import (
	"context"
	"encoding/json"
	"io"
	"time"

	"decant/dataset"
	"decant/ingest"
	"decant/problem"
)

// Service offers the operations. Errors are *problem.Error or problem.List; a field is the input's JSON key or a Spec path.
type Service struct{}

var errPending = problem.New(problem.Unavailable, "This operation is not ready.")

// Actor is who acts. The zero Actor may do nothing.
type Actor struct {
	UserID, Name, Email, TeamID string
	Role                        Role
}

// Paging asks for one page; the zero value is the first 50. Cursor is the NextCursor of the page before.
type Paging struct {
	Cursor string
	Limit  int
}

// Page is part of a list, newest first. NextCursor is empty on the last page.
type Page[T any] struct {
	Items      []T
	NextCursor string
}

const MinPasswordLength = 10

type Session struct {
	Token     string
	ExpiresAt time.Time
}
type SetupInput struct{ Token, Name, Email, Password string }

// SignInInput: Address is the client's IP address.
type SignInInput struct{ Email, Password, Address string }
type PasswordChange struct{ CurrentPassword, NewPassword string }

// SetupNeeded is true while no user exists. The link that is printed is /setup?token=TOKEN.
func (s *Service) SetupNeeded(ctx context.Context) (bool, error)           { return false, errPending }
func (s *Service) CheckSetupToken(ctx context.Context, token string) error { return errPending }
func (s *Service) CompleteSetup(ctx context.Context, input SetupInput) (Session, error) {
	return Session{}, errPending
}

// SignIn fails with problem.Unauthorized, or problem.Limit after too many failures.
func (s *Service) SignIn(ctx context.Context, input SignInInput) (Session, error) {
	return Session{}, errPending
}

// Authenticate takes a session's token (your cookie's value) or the admin token; problem.Unauthorized otherwise.
func (s *Service) Authenticate(ctx context.Context, token string) (Actor, error) {
	return Actor{}, errPending
}
func (s *Service) SignOut(ctx context.Context, actor Actor) error { return errPending }

// ChangePassword ends the user's other sessions.
func (s *Service) ChangePassword(ctx context.Context, actor Actor, change PasswordChange) error {
	return errPending
}

// ClusterInput: on update, an empty Password, Token or ClientKey keeps the stored one, unless an address changes.
type ClusterInput struct {
	Name, Controller, Broker, CACert, ClientCert, ClientKey string
	Auth                                                    ClusterAuth
	Username, Password, Token                               string
}

// ClusterStatus is the verdict of a test. Problems is empty when OK.
type ClusterStatus struct {
	OK       bool
	Version  string
	Problems problem.List
}

func (s *Service) Clusters(ctx context.Context, actor Actor, paging Paging) (Page[Cluster], error) {
	return Page[Cluster]{}, errPending
}
func (s *Service) Cluster(ctx context.Context, actor Actor, id string) (Cluster, error) {
	return Cluster{}, errPending
}
func (s *Service) CreateCluster(ctx context.Context, actor Actor, input ClusterInput) (Cluster, error) {
	return Cluster{}, errPending
}
func (s *Service) UpdateCluster(ctx context.Context, actor Actor, id string, input ClusterInput) (Cluster, error) {
	return Cluster{}, errPending
}
func (s *Service) DeleteCluster(ctx context.Context, actor Actor, id string) error { return errPending }
func (s *Service) TestCluster(ctx context.Context, actor Actor, id string) (ClusterStatus, error) {
	return ClusterStatus{}, errPending
}

// TestClusterInput tests a form before it is saved; id is empty for a new cluster.
func (s *Service) TestClusterInput(ctx context.Context, actor Actor, id string, input ClusterInput) (ClusterStatus, error) {
	return ClusterStatus{}, errPending
}

// DraftInput: all empty starts a new dataset on the default cluster; DatasetID starts "add files"; MendsRunID starts
// mending that run's rejects (or returns the open draft that does).
type DraftInput struct{ ClusterID, DatasetID, MendsRunID string }

// DraftChange: nil Spec and empty ClusterID stay as they are. A stale Revision is problem.Conflict at "revision".
type DraftChange struct {
	Revision  int
	Spec      *dataset.Spec
	ClusterID string
}

func (s *Service) CreateDraft(ctx context.Context, actor Actor, input DraftInput) (Draft, error) {
	return Draft{}, errPending
}
func (s *Service) Drafts(ctx context.Context, actor Actor, paging Paging) (Page[Draft], error) {
	return Page[Draft]{}, errPending
}
func (s *Service) Draft(ctx context.Context, actor Actor, id string) (Draft, error) {
	return Draft{}, errPending
}

// UpdateDraft saves nothing when the edit is invalid: it returns a problem.List whose fields index change.Spec.
func (s *Service) UpdateDraft(ctx context.Context, actor Actor, id string, change DraftChange) (Draft, error) {
	return Draft{}, errPending
}
func (s *Service) DeleteDraft(ctx context.Context, actor Actor, id string) error { return errPending }

// AddUpload streams content to the file store; the first file also gives the draft a free table name.
func (s *Service) AddUpload(ctx context.Context, actor Actor, draftID, name string, content io.Reader) (Upload, error) {
	return Upload{}, errPending
}
func (s *Service) AddSample(ctx context.Context, actor Actor, draftID string) (Upload, error) {
	return Upload{}, errPending
}
func (s *Service) RemoveUpload(ctx context.Context, actor Actor, draftID, uploadID string) error {
	return errPending
}
func (s *Service) MaxUploadBytes() int64 { return 0 }

// PreviewInput: Spec, if set, is tried in place of the draft's and not saved. Rows defaults to 20.
type PreviewInput struct {
	Spec *dataset.Spec
	Rows int
}

// Preview: Report is nil when there is no file, or none can be read. Problems says why, and includes Report.Problems.
type Preview struct {
	Draft    Draft
	Report   *ingest.Report
	Problems problem.List
}

// Review: Problems also holds open questions and the cluster's verdict. Schema and TableConfig are indented JSON.
type Review struct {
	Preview
	Ready               bool
	Schema, TableConfig json.RawMessage
	// Notes are sentences to show, such as that the run will wait for a deletion.
	Notes []string
	// AlreadyLoaded names files that the table holds: offer LaunchInput.Again.
	AlreadyLoaded []string
}

// LaunchInput: Revision 0 launches whatever the draft now holds.
type LaunchInput struct {
	Revision int
	Again    bool
}

func (s *Service) Preview(ctx context.Context, actor Actor, draftID string, input PreviewInput) (Preview, error) {
	return Preview{}, errPending
}
func (s *Service) Review(ctx context.Context, actor Actor, draftID string) (Review, error) {
	return Review{}, errPending
}

// Launch returns Review's problems as a problem.List; launching twice returns the same run.
func (s *Service) Launch(ctx context.Context, actor Actor, draftID string, input LaunchInput) (Run, error) {
	return Run{}, errPending
}

// DeleteOptions: KeepTable leaves Pinot alone, for a cluster that is gone.
type DeleteOptions struct{ KeepTable bool }

func (s *Service) Datasets(ctx context.Context, actor Actor, paging Paging) (Page[Dataset], error) {
	return Page[Dataset]{}, errPending
}
func (s *Service) Dataset(ctx context.Context, actor Actor, id string) (Dataset, error) {
	return Dataset{}, errPending
}
func (s *Service) SpecVersions(ctx context.Context, actor Actor, datasetID string, paging Paging) (Page[SpecVersion], error) {
	return Page[SpecVersion]{}, errPending
}

// DeleteDataset cancels the runs and queues a DeleteRun. The dataset is Deleting until it, and that run, are NotFound. Call again if it failed.
func (s *Service) DeleteDataset(ctx context.Context, actor Actor, id string, options DeleteOptions) (Run, error) {
	return Run{}, errPending
}

// RunDetail is a run with what can be done next.
type RunDetail struct {
	Run
	CanCancel, CanRetry, CanReopen, CanMend bool
	// RetriedByID and MendedByID name the later run, if there is one.
	RetriedByID, MendedByID string
}

// Rows are rows as Pinot returns them.
type Rows struct {
	Columns []dataset.Column
	Rows    [][]ingest.Cell
}

// RejectFilter keeps one group of Run.Result.RejectCauses; the zero value keeps all.
type RejectFilter struct{ Column, Cause string }

// Runs lists a dataset's runs, or the team's if datasetID is empty.
func (s *Service) Runs(ctx context.Context, actor Actor, datasetID string, paging Paging) (Page[Run], error) {
	return Page[Run]{}, errPending
}
func (s *Service) Run(ctx context.Context, actor Actor, id string) (RunDetail, error) {
	return RunDetail{}, errPending
}
func (s *Service) CancelRun(ctx context.Context, actor Actor, id string) (Run, error) {
	return Run{}, errPending
}

// RetryRun returns a new run.
func (s *Service) RetryRun(ctx context.Context, actor Actor, id string) (Run, error) {
	return Run{}, errPending
}

// ReopenRun turns a failed or canceled run back into its draft. After a first run, the dataset goes away.
func (s *Service) ReopenRun(ctx context.Context, actor Actor, id string) (Draft, error) {
	return Draft{}, errPending
}
func (s *Service) FirstRows(ctx context.Context, actor Actor, runID string, limit int) (Rows, error) {
	return Rows{}, errPending
}
func (s *Service) Rejects(ctx context.Context, actor Actor, runID string, filter RejectFilter, paging Paging) (Page[ingest.Reject], error) {
	return Page[ingest.Reject]{}, errPending
}

// WriteRejects writes CSV. It writes nothing before it has checked the right and opened the file.
func (s *Service) WriteRejects(ctx context.Context, actor Actor, runID string, filter RejectFilter, out io.Writer) error {
	return errPending
}

type ExpressionInput struct{ Name, Expression, Description string }

func (s *Service) Expressions(ctx context.Context, actor Actor, paging Paging) (Page[NamedExpression], error) {
	return Page[NamedExpression]{}, errPending
}
func (s *Service) SaveExpression(ctx context.Context, actor Actor, input ExpressionInput) (NamedExpression, error) {
	return NamedExpression{}, errPending
}
func (s *Service) DeleteExpression(ctx context.Context, actor Actor, id string) error {
	return errPending
}

// EditDraft is UpdateDraft for one choice: edit gets a copy of the current Spec. Revision 0 accepts any.
func (s *Service) EditDraft(ctx context.Context, actor Actor, id string, revision int, edit func(*dataset.Spec) error) (Draft, error) {
	return Draft{}, errPending
}
