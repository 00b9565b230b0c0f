package publish

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"decant/pinot/pinottest"
)

func TestABusyControllerIsLeftNoOpenEntry(t *testing.T) {
	f := newFixture(t)
	failure := errors.New("the guard says no")
	fail := func(file string, cleanup time.Duration, faults ...pinottest.Fault) {
		request := f.request("run", file)
		request.Guard = func(context.Context) error { return failure }
		p := newPublication(f.through(faults...), request)
		p.patience.cleanup = cleanup
		require.ErrorIs(t, p.run(t.Context()), failure)
		f.requireTakenBack(request)
	}
	const short = 100 * time.Millisecond
	fail("slow", short, pinottest.Once(t, http.MethodPost, "/revertReplaceSegments", func(w http.ResponseWriter, r *http.Request, pinot http.Handler) {
		time.Sleep(3 * short)
		pinottest.LoseRequest(w, r, pinot)
	}))

	var refusals []pinottest.Fault
	for range lineageTries + 1 {
		refusals = append(refusals, pinottest.Once(t, http.MethodPost, "/revertReplaceSegments", pinottest.Reply(http.StatusInternalServerError, "")))
	}
	fail("refused", time.Minute, refusals...)
	f.requireHolds()
}
