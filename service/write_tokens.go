package service

import (
	"cmp"
	"context"
	"strings"

	"decant/problem"
	"decant/secrets"
	"decant/store"
)

// writeTokenPrefix tells a write token from a session's, for Decant and for tools that look for leaked secrets.
const writeTokenPrefix = "decant_write_"

const maxWriteTokens = 100

// WriteToken lets a program write to one dataset, and do nothing else.
type WriteToken = store.WriteToken

// WriteTokenInput names a token, as after the program that will use it.
type WriteTokenInput struct {
	Name string `json:"name,omitempty"`
}

// NewWriteToken is a token with its secret, which is never shown again.
type NewWriteToken struct {
	WriteToken
	Token string `json:"token"`
}

// CreateWriteToken makes a token for a dataset that takes writes.
func (s *Service) CreateWriteToken(ctx context.Context, actor Actor, datasetID string, input WriteTokenInput) (NewWriteToken, error) {
	return transact(ctx, s, actor, edit, func(tx store.Tx) (NewWriteToken, error) {
		if _, err := tx.LockDataset(ctx, actor.TeamID, datasetID); err != nil {
			return NewWriteToken{}, err
		}
		target, err := tx.WriteTarget(ctx, actor.TeamID, datasetID)
		if err := cmp.Or(err, checkTakesWrites(target)); err != nil {
			return NewWriteToken{}, err
		}
		var faults problem.List
		name := cmp.Or(strings.TrimSpace(input.Name), "Token")
		checkLine(&faults, "name", "The name", name, maxNameLength)
		others, err := tx.WriteTokens(ctx, datasetID)
		if len(others) >= maxWriteTokens {
			faults.Add("name", "A dataset can have %d tokens. Revoke one first.", maxWriteTokens)
		}
		if err := cmp.Or(err, faults.Err()); err != nil {
			return NewWriteToken{}, err
		}
		created := NewWriteToken{Token: writeTokenPrefix + secrets.NewToken()}
		created.WriteToken, err = tx.InsertWriteToken(ctx, WriteToken{DatasetID: datasetID, Name: name, CreatedBy: actor.Name}, secrets.HashToken(created.Token))
		return created, err
	})
}

// WriteTokens lists a dataset's tokens, without their secrets.
func (s *Service) WriteTokens(ctx context.Context, actor Actor, datasetID string) ([]WriteToken, error) {
	if _, err := s.Dataset(ctx, actor, datasetID); err != nil {
		return nil, err
	}
	return s.db.WriteTokens(ctx, datasetID)
}

// RevokeWriteToken ends a token at once, in every process. Rows that it has written stay.
func (s *Service) RevokeWriteToken(ctx context.Context, actor Actor, datasetID, tokenID string) error {
	return s.change(ctx, actor, edit, func(tx store.Tx) error {
		if _, err := tx.Dataset(ctx, actor.TeamID, datasetID); err != nil {
			return err
		}
		return tx.DeleteWriteToken(ctx, datasetID, tokenID)
	})
}

// AuthenticateWriter is Authenticate that also knows write tokens. Their Actor has no role, and suits WriteRows alone.
func (s *Service) AuthenticateWriter(ctx context.Context, token string) (Actor, error) {
	if !strings.HasPrefix(token, writeTokenPrefix) {
		return s.Authenticate(ctx, token)
	}
	found, err := s.db.UseWriteToken(ctx, secrets.HashToken(token))
	if problem.CodeOf(err) == problem.NotFound {
		err = problem.New(problem.Unauthorized, "The write token is wrong or has been revoked. Create one on the dataset's page.")
	}
	if err != nil {
		return Actor{}, err
	}
	return Actor{Name: found.Name, TeamID: found.TeamID, writesTo: found.DatasetID}, nil
}
