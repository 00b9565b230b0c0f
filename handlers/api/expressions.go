package api

import (
	"net/http"

	"decant/expr"
	"decant/service"
)

func (s *server) expressionRoutes() []route {
	const all = prefix + "/expressions"
	return tagged("Expressions",
		listingWhole(prefix+"/functions", "listFunctions", "List the functions that an expression can call.",
			service.AsGiven[expr.Function](),
			func(c call) ([]expr.Function, error) { return s.service.Functions(c.actor) }),
		listing(all, "listExpressions", "List the team's named expressions.",
			func(c call, paging service.Paging) (service.Page[service.NamedExpression], error) {
				return s.service.Expressions(c.ctx, c.actor, paging)
			}),
		exchanging(http.MethodPost, all, "saveExpression", "Save an expression under a name.",
			func(c call, input service.ExpressionInput) (service.NamedExpression, error) {
				return s.service.SaveExpression(c.ctx, c.actor, input)
			}).answering(http.StatusCreated),
		silent(http.MethodDelete, all+"/:id", "deleteExpression", "Delete a named expression.",
			func(c call) error { return s.service.DeleteExpression(c.ctx, c.actor, c.id) }),
	)
}
