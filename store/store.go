// Package store keeps Decant's records in Postgres.
package store
