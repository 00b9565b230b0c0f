package service

import "decant/store"

// The records that operations return. Package store describes them.
//
//nolint:revive // one comment serves all the aliases
type (
	Role            = store.Role
	Cluster         = store.Cluster
	ClusterAuth     = store.ClusterAuth
	Connection      = store.Connection
	SyncSummary     = store.SyncSummary
	Upload          = store.Upload
	Draft           = store.Draft
	DraftKind       = store.DraftKind
	Dataset         = store.Dataset
	DatasetState    = store.DatasetState
	SpecVersion     = store.SpecVersion
	Run             = store.Run
	RunKind         = store.RunKind
	RunState        = store.RunState
	RunResult       = store.RunResult
	Progress        = store.Progress
	NamedExpression = store.NamedExpression
)

// The values that those records hold.
const (
	Viewer        = store.Viewer
	Editor        = store.Editor
	Administrator = store.Administrator

	NoAuth     = store.NoAuth
	BasicAuth  = store.BasicAuth
	BearerAuth = store.BearerAuth

	CreateDraft = store.CreateDraft
	AppendDraft = store.AppendDraft
	MendDraft   = store.MendDraft

	Active   = store.Active
	Deleting = store.Deleting

	LoadRun   = store.LoadRun
	MendRun   = store.MendRun
	SyncRun   = store.SyncRun
	DeleteRun = store.DeleteRun

	Queued    = store.Queued
	Running   = store.Running
	Succeeded = store.Succeeded
	Failed    = store.Failed
	Canceled  = store.Canceled
)
