package api

import (
	"net/http"
	"reflect"

	"decant/service"
)

func (s *server) accountRoutes() []route {
	changePassword := silent(http.MethodPut, prefix+"/me/password", "changePassword", "Change your password and end your other sessions.",
		func(c call) error {
			change, err := decode[service.PasswordChange](c)
			if err != nil {
				return err
			}
			return s.service.ChangePassword(c.ctx, c.actor, change)
		})
	changePassword.request = reflect.TypeFor[service.PasswordChange]()

	return tagged("Account",
		exchanging(http.MethodPost, prefix+"/setup", "completeSetup", "Make the first administrator, with the token of the set-up link.",
			func(c call, input service.SetupInput) (service.Session, error) {
				return s.service.CompleteSetup(c.ctx, input)
			}).answering(http.StatusCreated).open(),
		exchanging(http.MethodPost, prefix+"/sessions", "signIn", "Sign in, and get a bearer token.",
			func(c call, input service.SignInInput) (service.Session, error) {
				input.Address = c.RealIP()
				return s.service.SignIn(c.ctx, input)
			}).answering(http.StatusCreated).open(),
		silent(http.MethodDelete, prefix+"/sessions/current", "signOut", "End the session whose token is sent.",
			func(c call) error { return s.service.SignOut(c.ctx, c.actor) }),
		replying(http.MethodGet, prefix+"/me", "getMe", "Tell whose token is sent.",
			func(c call) (service.Actor, error) { return c.actor, nil }),
		changePassword,
	)
}
