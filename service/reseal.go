package service

import (
	"context"

	"decant/problem"
	"decant/secrets"
	"decant/store"
)

// Reseal encrypts the secrets of every cluster and connection under the keyring's first key, all or none, and counts
// them. It is for the process's operator: no route offers it.
func Reseal(ctx context.Context, db *store.Store, keys *secrets.Keyring) (count int, err error) {
	err = audited(ctx, db, new(installationActor("Command line")), "", func(tx store.Tx) error {
		count, err = tx.Reseal(ctx, func(record store.Sealed) (string, error) {
			plain, err := keys.Open(record.Secrets, record.ID)
			if err != nil {
				return "", problem.New(problem.Conflict, "Nothing was encrypted anew, because the secrets of %q cannot be read. %s", record.Name, err)
			}
			return keys.Seal(plain, record.ID), nil
		})
		return err
	})
	return count, err
}
