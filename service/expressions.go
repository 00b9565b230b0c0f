package service

import (
	"context"
	"strings"

	"decant/expr"
	"decant/problem"
	"decant/store"
)

const (
	maxExpressionLength  = 100_000
	maxDescriptionLength = 1000
)

// ExpressionInput is an expression to save under a name.
type ExpressionInput struct {
	Name        string `json:"name"`
	Expression  string `json:"expression"`
	Description string `json:"description,omitempty"`
}

// Expressions lists the team's named expressions.
func (s *Service) Expressions(ctx context.Context, actor Actor, paging Paging) (Page[NamedExpression], error) {
	return list(actor, paging, func(e NamedExpression) string { return e.ID }, func(window store.Window) ([]NamedExpression, error) {
		return s.db.Expressions(ctx, actor.TeamID, window)
	})
}

// SaveExpression checks an expression's syntax and saves it. A Spec that uses it holds a copy of its text.
func (s *Service) SaveExpression(ctx context.Context, actor Actor, input ExpressionInput) (NamedExpression, error) {
	return transact(ctx, s, actor, edit, func(tx store.Tx) (NamedExpression, error) {
		saved := NamedExpression{
			TeamID: actor.TeamID, Name: strings.TrimSpace(input.Name), Expression: input.Expression,
			Description: strings.TrimSpace(input.Description), CreatedBy: actor.Name,
		}
		var faults problem.List
		checkLine(&faults, "name", "The name", saved.Name, maxNameLength)
		checkText(&faults, "description", "The description", saved.Description, maxDescriptionLength)
		if _, err := expr.Parse(saved.Expression); err != nil {
			faults.Add("expression", "%s", err)
		} else {
			checkText(&faults, "expression", "The expression", saved.Expression, maxExpressionLength)
		}
		if err := faults.Err(); err != nil {
			return NamedExpression{}, err
		}
		return tx.InsertExpression(ctx, saved)
	})
}

// DeleteExpression removes a named expression. Specs that use it keep their copy.
func (s *Service) DeleteExpression(ctx context.Context, actor Actor, id string) error {
	return s.change(ctx, actor, edit, func(tx store.Tx) error { return tx.DeleteExpression(ctx, actor.TeamID, id) })
}

// Functions lists the functions that an expression can call.
func (s *Service) Functions(actor Actor) ([]expr.Function, error) {
	if err := actor.may(view); err != nil {
		return nil, err
	}
	return expr.Functions(), nil
}
