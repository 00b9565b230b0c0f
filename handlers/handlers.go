// Package handlers serves the pages: it reads a request, calls one operation of package service, and renders one
// component of package web.
package handlers

import (
	"cmp"
	"log/slog"
	"net/http"

	"github.com/labstack/echo/v4"

	"decant/handlers/api"
	"decant/service"
	"decant/sso"
)

// Options are the settings of the web app. The zero value serves pages over plain HTTP, without the API.
type Options struct {
	// Logger receives unexpected errors. The default is slog.Default().
	Logger *slog.Logger
	// SecureCookies keeps cookies to HTTPS also when a proxy ends TLS.
	SecureCookies bool
	// API serves the paths for which api.Owns is true.
	API http.Handler
	// SSO, if set, is offered on the sign-in page.
	SSO *sso.Provider
}

type site struct {
	service       *service.Service
	logger        *slog.Logger
	secureCookies bool
	sso           *sso.Provider
}

// New returns the web app.
func New(svc *service.Service, options Options) http.Handler {
	s := &site{service: svc, logger: cmp.Or(options.Logger, slog.Default()), secureCookies: options.SecureCookies, sso: options.SSO}
	pages := echo.New()
	pages.IPExtractor = echo.ExtractIPDirect()
	pages.HTTPErrorHandler = s.showError
	pages.Use(panicAsError, securityHeaders)
	s.route(pages)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if options.API != nil && api.Owns(r.URL.Path) {
			options.API.ServeHTTP(w, r)
			return
		}
		pages.ServeHTTP(w, r)
	})
}

func (s *site) route(e *echo.Echo) {
	e.GET("/static/:version/*", serveStatic)

	public := e.Group("", s.identify, s.checkCSRF, s.authorize)
	public.GET("/setup", s.showSetup)
	public.POST("/setup", s.completeSetup)
	public.GET("/sign-in", s.showSignIn)
	public.POST("/sign-in", s.signIn)
	s.routeSSO(public)

	private := e.Group("", s.identify, s.requireSession, s.checkCSRF, s.authorize)
	private.POST("/sign-out", s.signOut)
	private.GET("/account/password", s.showPassword)
	private.POST("/account/password", s.changePassword)
	s.routeAccess(public, private)

	private.GET("/", s.listDatasets)
	private.GET("/datasets/:id", s.showDataset)
	private.POST("/datasets/:id/add-files", s.addFiles)
	private.GET("/datasets/:id/delete", s.showDeleteDataset)
	private.POST("/datasets/:id/delete", s.deleteDataset)

	private.GET("/datasets/:id/sync", s.showSync)
	private.POST("/datasets/:id/sync", s.editSync)
	private.POST("/datasets/:id/sync-now", s.syncNow)
	private.POST("/datasets/:id/pause", s.pauseSync)
	private.POST("/datasets/:id/resume", s.resumeSync)
	private.POST("/datasets/:id/drift", s.answerDrift)
	private.POST("/datasets/:id/stream/:action", s.controlStream)

	s.routeWrites(private)
	s.routeChanges(private)

	private.GET("/connections", s.listConnections)
	private.GET("/connections/new", s.editConnection)
	private.GET("/connections/:id", s.showConnection)
	private.GET("/connections/:id/edit", s.editConnection)
	private.POST("/connections", s.saveConnection)
	private.POST("/connections/:id", s.saveConnection)
	private.POST("/connections/:id/test", s.testConnection)
	private.POST("/connections/:id/delete", s.deleteConnection)

	private.GET("/drafts/new", s.showNewDraft)
	private.POST("/drafts/files", s.uploadFiles)
	private.POST("/drafts/sample", s.addSample)
	private.GET("/drafts/:id", s.resumeDraft)
	private.GET("/drafts/:id/:step", s.showDraft)
	private.POST("/drafts/:id/discard", s.discardDraft)
	private.POST("/drafts/:id/files", s.uploadFiles)
	private.POST("/drafts/:id/files/:upload/remove", s.removeFile)
	private.POST("/drafts/:id/sample", s.addSample)
	private.POST("/drafts/connection", s.chooseConnection)
	private.POST("/drafts/:id/connection", s.chooseConnection)
	private.POST("/drafts/:id/selection", s.editSelection)
	private.GET("/drafts/:id/browse", s.browseSource)
	private.GET("/drafts/:id/size", s.sizeSelection)
	private.POST("/drafts/:id/reader", s.editReader)
	private.POST("/drafts/:id/reader/reset", s.resetReader)
	private.POST("/drafts/:id/answer", s.answerQuestion)
	private.POST("/drafts/:id/columns", s.addColumn)
	private.POST("/drafts/:id/columns/:key", s.editColumn)
	private.POST("/drafts/:id/columns/:key/options", s.editColumnOptions)
	private.POST("/drafts/:id/columns/:key/origin", s.editColumnOrigin)
	private.POST("/drafts/:id/columns/:key/drop", s.dropColumn)
	private.POST("/drafts/:id/columns/:key/restore", s.restoreColumn)
	private.POST("/drafts/:id/columns/:key/reset", s.resetColumn)
	private.POST("/drafts/:id/nested/:how", s.reshapeField)
	private.POST("/drafts/:id/filter", s.editFilter)
	private.POST("/drafts/:id/filter/remove", s.removeFilter)
	private.POST("/drafts/:id/mapping/reset", s.resetMapping)
	private.POST("/drafts/:id/expressions", s.saveExpression)
	private.POST("/drafts/:id/expressions/:expression/delete", s.deleteExpression)
	private.POST("/drafts/:id/table", s.editTable)
	private.POST("/drafts/:id/format", s.editFormat)
	private.GET("/drafts/:id/descriptor-set", s.downloadDescriptorSet)
	private.POST("/drafts/:id/stream", s.editStream)
	s.routeIndexes(private)
	private.POST("/drafts/:id/launch", s.launchDraft)

	private.GET("/runs/:id", s.showRun)
	private.GET("/runs/:id/deletion", s.showDeletion)
	private.GET("/runs/:id/rows", s.showFirstRows)
	private.GET("/runs/:id/rejects", s.listRejects)
	private.GET("/runs/:id/rejects.csv", s.downloadRejects)
	private.POST("/runs/:id/cancel", s.cancelRun)
	private.POST("/runs/:id/retry", s.retryRun)
	private.POST("/runs/:id/reopen", s.reopenRun)
	private.POST("/runs/:id/mend", s.mendRun)
	s.routeBackfills(private)

	private.GET("/clusters", s.listClusters)
	private.GET("/clusters/new", s.showCluster)
	private.GET("/clusters/:id", s.showCluster)
	private.POST("/clusters", s.saveCluster)
	private.POST("/clusters/:id", s.saveCluster)
	private.POST("/clusters/:id/test", s.testCluster)
	private.POST("/clusters/:id/delete", s.deleteCluster)
	s.routeReplicas(private)
	s.routeAlerts(private)
}
