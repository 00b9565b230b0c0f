package handlers

import (
	"net/http"
	"net/url"

	"github.com/labstack/echo/v4"

	"decant/handlers/rules"
	"decant/problem"
	"decant/service"
)

// requestState is what identify learns. The actor is zero when nobody is signed in.
type requestState struct {
	actor service.Actor
	// acting is the actor as the route admitted them.
	acting service.Actor
	csrf   string
	// redrawn marks a POST that only drew its form again, which is nothing for the audit log.
	redrawn bool
}

const stateKey = "decant.state"

func stateOf(c echo.Context) requestState {
	state, _ := c.Get(stateKey).(requestState)
	return state
}

func actor(c echo.Context) service.Actor { return stateOf(c).acting }

func markRedrawn(c echo.Context) {
	state := stateOf(c)
	state.redrawn = true
	c.Set(stateKey, state)
}

func signedIn(c echo.Context) bool { return stateOf(c).actor.UserID != "" }

func (s *site) identify(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		state := requestState{csrf: s.csrfToken(c)}
		if token := cookieValue(c, sessionCookie); token != "" {
			var err error
			if state.actor, err = s.service.Authenticate(c.Request().Context(), token); err != nil && problem.CodeOf(err) != problem.Unauthorized {
				return err
			}
		}
		c.Set(stateKey, state)
		return next(c)
	}
}

func (s *site) requireSession(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if signedIn(c) {
			return next(c)
		}
		query := url.Values{}
		if page := pageBehind(c); page != "/" {
			query.Set("next", page)
		}
		if isHTMX(c) || cookieValue(c, sessionCookie) != "" {
			query.Set("expired", "true")
		}
		return redirect(c, (&url.URL{Path: "/sign-in", RawQuery: query.Encode()}).String())
	}
}

// authorize serves a request under its route's rule.
func (s *site) authorize(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if c.Path() == "/*" {
			return echo.ErrNotFound // it is the router's pattern for all that has no route
		}
		state, request := stateOf(c), rules.Request(c.Request(), c.Path(), c.Param("id"), c.RealIP())
		return s.service.Serve(c.Request().Context(), state.actor, request, func(acting service.Actor) (bool, error) {
			state.acting = acting
			c.Set(stateKey, state)
			err := next(c)
			return c.Response().Status < http.StatusBadRequest && !stateOf(c).redrawn, err
		})
	}
}

// pageBehind returns the page that the person is on or asked for, which is never an action or a fragment.
func pageBehind(c echo.Context) string {
	request := c.Request()
	address := request.Referer()
	if isHTMX(c) {
		address = request.Header.Get("Hx-Current-Url")
	} else if request.Method == http.MethodGet {
		address = request.URL.RequestURI()
	}
	page, err := url.Parse(address)
	if err != nil {
		return "/"
	}
	return localPath(page.RequestURI(), "/")
}

func (s *site) startSession(c echo.Context, session service.Session, next string) error {
	s.setCookie(c, &http.Cookie{Name: sessionCookie, Value: session.Token, Expires: session.ExpiresAt})
	return redirect(c, localPath(next, "/"))
}
