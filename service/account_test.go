package service_test

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/problem"
	"decant/service"
	"decant/service/servicetest"
)

// startWithClock returns an app without Pinot, and a way to move its clock on.
func startWithClock(t *testing.T) (user, func(time.Duration)) {
	var ahead atomic.Int64
	now := func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }
	return start(t, servicetest.Options{NoWorker: true, NoCluster: true, Service: service.Options{Now: now}}),
		func(d time.Duration) { ahead.Add(int64(d)) }
}

func TestSetupLinkExpiresAndWorksOnce(t *testing.T) {
	t.Parallel()
	u, wait := startWithClock(t)
	ctx, expired := t.Context(), u.SetupToken(t)
	wait(service.SetupLinkLife + time.Second)
	assertFault(t, u.Service.CheckSetupToken(ctx, expired), problem.Unauthorized, "")
	assertFault(t, u.Service.CheckSetupToken(ctx, ""), problem.Unauthorized, "")

	token := u.SetupToken(t)
	_, err := u.Service.CompleteSetup(ctx, service.SetupInput{Token: token, Name: "A\x00", Email: "Ann <ann@example.com>", Password: "short"})
	for _, field := range []string{"name", "email", "password"} {
		assertFault(t, err, problem.Invalid, field)
	}
	var made atomic.Int32
	var racers sync.WaitGroup
	for _, email := range []string{"a@example.com", "b@example.com", "c@example.com"} {
		racers.Go(func() {
			if _, err := u.Service.CompleteSetup(ctx, service.SetupInput{Token: token, Name: "Ann", Email: email, Password: servicetest.Password}); err == nil {
				made.Add(1)
			}
		})
	}
	racers.Wait()
	assert.EqualValues(t, 1, made.Load())
	assert.Empty(t, u.SetupToken(t), "no link is made once there is a user")
}

func TestSessionsEndBySignOutPasswordChangeAndAge(t *testing.T) {
	t.Parallel()
	u, wait := startWithClock(t)
	ctx := t.Context()
	signIn := func(password string) string {
		session, _ := u.Service.SignIn(ctx, service.SignInInput{Email: " ADMIN@example.com", Password: password})
		return session.Token
	}
	works := func(token string) bool {
		_, err := u.Service.Authenticate(ctx, token)
		return err == nil
	}
	kept, other := u.SignUp(t).Token, signIn(servicetest.Password)
	require.True(t, works(other))
	assert.False(t, works(""))
	actor, err := u.Service.Authenticate(ctx, kept)
	require.NoError(t, err)

	assertFault(t, u.Service.ChangePassword(ctx, actor, service.PasswordChange{CurrentPassword: "wrong", NewPassword: "a new password"}), problem.Invalid, "current_password")
	require.NoError(t, u.Service.ChangePassword(ctx, actor, service.PasswordChange{CurrentPassword: servicetest.Password, NewPassword: "a new password"}))
	assert.True(t, works(kept))
	assert.False(t, works(other))
	assert.False(t, works(signIn(servicetest.Password)))

	require.NoError(t, u.Service.SignOut(ctx, actor))
	assert.False(t, works(kept))
	last := signIn("a new password")
	require.True(t, works(last))
	wait(service.SessionLife)
	assert.False(t, works(last))
}

func TestFailedSignInsAreLimitedWithoutLockingOthersOut(t *testing.T) {
	t.Parallel()
	u, wait := startWithClock(t)
	u.SignUp(t)
	signIn := func(address, password string) error {
		_, err := u.Service.SignIn(t.Context(), service.SignInInput{Email: servicetest.Email, Password: password, Address: address})
		return err
	}
	for range 10 {
		assertFault(t, signIn("first", "a mistyped one"), problem.Unauthorized, "")
	}
	assert.ErrorIs(t, signIn("first", servicetest.Password), service.ErrTooOften)
	assert.NoError(t, signIn("second", servicetest.Password))
	wait(16 * time.Minute)
	assert.NoError(t, signIn("first", servicetest.Password))
}

func TestRightsFollowRoleAndTeam(t *testing.T) {
	t.Parallel()
	u, ctx := start(t, servicetest.Options{NoWorker: true, NoCluster: true}), t.Context()
	draft := u.draft(service.DraftInput{}, orders(1, 2))
	viewer, editor, stranger := u.Admin, u.Admin, u.Admin
	viewer.Role, editor.Role, stranger.TeamID = service.Viewer, service.Editor, "another"

	_, err := u.Service.Preview(ctx, viewer, draft.ID, service.PreviewInput{})
	assert.NoError(t, err)
	assertFault(t, u.Service.DeleteDraft(ctx, viewer, draft.ID), problem.Forbidden, "")
	_, err = u.Service.CreateCluster(ctx, editor, service.ClusterInput{})
	assertFault(t, err, problem.Forbidden, "")
	_, err = u.Service.Preview(ctx, stranger, draft.ID, service.PreviewInput{})
	assertFault(t, err, problem.NotFound, "")
	_, err = u.Service.Drafts(ctx, service.Actor{}, service.Paging{})
	assertFault(t, err, problem.Unauthorized, "")
	assert.NoError(t, u.Service.DeleteDraft(ctx, editor, draft.ID))
}
