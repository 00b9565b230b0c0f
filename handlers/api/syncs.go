package api

import (
	"net/http"

	"decant/service"
)

func (s *server) syncRoutes() []route {
	const sync = prefix + "/datasets/:id/sync"
	return tagged("Syncs",
		exchanging(http.MethodPut, sync, "updateSync", "Replace a synced dataset's schedule, policies and error budget, and change its path or answers.",
			func(c call, settings service.SyncSettings) (service.Dataset, error) {
				return s.service.UpdateSync(c.ctx, c.actor, c.id, settings)
			}),
		replying(http.MethodPost, sync+"/run", "syncNow", "Queue a sync, or return the one that is under way.",
			func(c call) (service.Run, error) { return s.service.SyncNow(c.ctx, c.actor, c.id) }).answering(http.StatusAccepted),
		replying(http.MethodPost, sync+"/pause", "pauseSync", "Stop the schedule.",
			func(c call) (service.Dataset, error) { return s.service.PauseSync(c.ctx, c.actor, c.id) }),
		replying(http.MethodPost, sync+"/resume", "resumeSync", "Start the schedule again.",
			func(c call) (service.Dataset, error) { return s.service.ResumeSync(c.ctx, c.actor, c.id) }),
		exchanging(http.MethodPost, sync+"/drift", "answerDrift", "Add or ignore the dataset's new_fields, and sync.",
			func(c call, answer service.DriftAnswer) (service.Run, error) {
				return s.service.AnswerDrift(c.ctx, c.actor, c.id, answer)
			}).answering(http.StatusAccepted),
	)
}
