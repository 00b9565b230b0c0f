package store

import (
	"time"

	"decant/dataset"
)

// Role is what a member of a team may do there.
type Role string

// The roles, each including the one before.
const (
	Viewer        Role = "viewer"
	Editor        Role = "editor"
	Administrator Role = "administrator"
)

// User is a person who can sign in, with one of the teams that they can act in, if there is any.
type User struct {
	ID           string
	Email        string
	Name         string
	PasswordHash string
	TeamID       string
	TeamName     string
	Role         Role
	// Installation marks an administrator of the first team.
	Installation bool
}

// ClusterAuth is how Decant signs in to a cluster.
type ClusterAuth string

// The ways to sign in to a cluster.
const (
	NoAuth     ClusterAuth = "none"
	BasicAuth  ClusterAuth = "basic"
	BearerAuth ClusterAuth = "bearer"
)

// Cluster is a registered Pinot. It never holds a secret in the clear.
type Cluster struct {
	ID         string      `json:"id"`
	TeamID     string      `json:"-"`
	Name       string      `json:"name"`
	Controller string      `json:"controller"`
	Broker     string      `json:"broker"`
	CACert     string      `json:"ca_cert"`
	ClientCert string      `json:"client_cert"`
	Auth       ClusterAuth `json:"auth"`
	Username   string      `json:"username"`
	// Managed marks the cluster whose addresses come from the server's flags.
	Managed bool `json:"managed"`
	// Datasets counts the datasets on this cluster.
	Datasets  int       `json:"datasets"`
	Revision  int       `json:"revision"`
	CreatedAt time.Time `json:"created_at"`
	// Secrets is the sealed password, token and client key.
	Secrets string `json:"-"`
}

// Upload is a file in the file store. Its Name is only ever text.
type Upload struct {
	ID          string    `json:"id"`
	Name        string    `json:"name"`
	Size        int64     `json:"size"`
	Fingerprint string    `json:"fingerprint"`
	CreatedAt   time.Time `json:"created_at"`
}

// DraftKind says what launching a draft does.
type DraftKind string

// The kinds of draft.
const (
	// CreateDraft becomes a new dataset and its first run.
	CreateDraft DraftKind = "create"
	// AppendDraft adds files to a dataset.
	AppendDraft DraftKind = "append"
	// MendDraft loads the rows that a run rejected, with a mended Mapping.
	MendDraft DraftKind = "mend"
)

// Draft is a Spec being edited, with the files that it will load.
type Draft struct {
	ID     string    `json:"id"`
	TeamID string    `json:"-"`
	Kind   DraftKind `json:"kind"`
	// Spec holds only what a person chose, except in a MendDraft, where it starts as the run's resolved Spec.
	Spec dataset.Spec `json:"spec"`
	// ClusterID is empty while no cluster is registered.
	ClusterID string `json:"cluster_id"`
	// DatasetID is set in an AppendDraft and a MendDraft.
	DatasetID string `json:"dataset_id,omitempty"`
	// MendsRunID is the run whose rejects a MendDraft loads.
	MendsRunID string `json:"mends_run_id,omitempty"`
	// RunID is set once the draft is launched, after which it cannot change.
	RunID string `json:"run_id,omitempty"`
	// Revision grows with each change of Spec, cluster or files.
	Revision  int       `json:"revision"`
	Uploads   []Upload  `json:"uploads" db:"-"`
	CreatedBy string    `json:"created_by"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
}

// DatasetState is whether a dataset is in use or on its way out.
type DatasetState string

// The states of a dataset.
const (
	Active   DatasetState = "active"
	Deleting DatasetState = "deleting"
)

// Dataset is a Pinot table with the Spec that fills it.
type Dataset struct {
	ID     string `json:"id"`
	TeamID string `json:"-"`
	// Name is the table's.
	Name        string       `json:"name"`
	ClusterID   string       `json:"cluster_id"`
	ClusterName string       `json:"cluster_name"`
	Connector   string       `json:"connector"`
	State       DatasetState `json:"state"`
	// ConnectionID and ConnectionName are set if the dataset is synced from a source, as opposed to filled by uploads.
	ConnectionID   string `json:"connection_id,omitempty"`
	ConnectionName string `json:"connection_name,omitempty"`
	// Paused says that a person has stopped the schedule.
	Paused bool `json:"paused"`
	// NewFields are those that stopped the last sync. The schedule waits until a person adds or ignores them.
	NewFields []string `json:"new_fields,omitempty"`
	// NextSyncAt is nil while no sync is scheduled.
	NextSyncAt *time.Time `json:"next_sync_at"`
	// Loaded says that a run has succeeded, so that Spec is resolved and files can be added.
	Loaded bool `json:"loaded"`
	// Rows is what the dataset's runs loaded or, after a sync, what Pinot counted.
	Rows        int64        `json:"rows"`
	SpecVersion int          `json:"spec_version"`
	Spec        dataset.Spec `json:"spec"`
	// LastRun is the newest run, without its Uploads.
	LastRun   *Run      `json:"last_run" db:"-"`
	CreatedBy string    `json:"created_by"`
	CreatedAt time.Time `json:"created_at"`
}

// SpecVersion is one immutable state of a dataset's Spec.
type SpecVersion struct {
	Version   int          `json:"version"`
	Spec      dataset.Spec `json:"spec"`
	CreatedBy string       `json:"created_by"`
	CreatedAt time.Time    `json:"created_at"`
}

// NamedExpression is an expression that a team has saved for reuse.
type NamedExpression struct {
	ID          string    `json:"id"`
	TeamID      string    `json:"-"`
	Name        string    `json:"name"`
	Expression  string    `json:"expression"`
	Description string    `json:"description"`
	CreatedBy   string    `json:"created_by"`
	CreatedAt   time.Time `json:"created_at"`
}
