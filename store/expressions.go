package store

import (
	"context"

	"decant/problem"
)

const expressionColumns = `id, team_id, name, expression, description, created_by, created_at`

// Expressions lists a team's named expressions.
func (q Queries) Expressions(ctx context.Context, team string, window Window) ([]NamedExpression, error) {
	return many[NamedExpression](ctx, q, `SELECT `+expressionColumns+` FROM named_expressions
		WHERE team_id = $1 AND id < $2 ORDER BY id DESC LIMIT $3`, team, window.before(), window.Limit)
}

// InsertExpression refuses a name that the team already uses.
func (q Queries) InsertExpression(ctx context.Context, e NamedExpression) (NamedExpression, error) {
	saved, err := one[NamedExpression](ctx, q, "expression", `INSERT INTO named_expressions (id, team_id, name, expression, description, created_by)
		VALUES ($1, $2, $3, $4, $5, $6) RETURNING `+expressionColumns, NewID(), e.TeamID, e.Name, e.Expression, e.Description, e.CreatedBy)
	if violates(err, "named_expressions_name") {
		err = problem.New(problem.Conflict, "An expression is already saved as %q. Choose another name, or delete that one.", e.Name).At("name")
	}
	return saved, err
}

// DeleteExpression removes a named expression.
func (q Queries) DeleteExpression(ctx context.Context, team, id string) error {
	_, err := value[string](ctx, q, `DELETE FROM named_expressions WHERE team_id = $1 AND id = $2 RETURNING id`, team, id)
	return orNotFound(err, "expression")
}
