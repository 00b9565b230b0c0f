package handlers

import (
	"github.com/labstack/echo/v4"

	"decant/service"
	"decant/web"
)

func (s *site) showPassword(c echo.Context) error { return s.show(c, web.PasswordPage(web.Form{})) }

func (s *site) changePassword(c echo.Context) error {
	change := service.PasswordChange{CurrentPassword: posted(c, "current_password"), NewPassword: posted(c, "new_password")}
	if err := s.service.ChangePassword(c.Request().Context(), actor(c), change); err != nil {
		return s.showRefusal(c, err, web.PasswordPage)
	}
	return s.redirectWithNotice(c, "/", passwordChanged)
}
