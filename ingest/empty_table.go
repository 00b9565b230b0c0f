package ingest

import (
	"context"

	"decant/dataset"
	"decant/pinot"
	"decant/problem"
)

// CreateEmpty creates the table of a resolved Spec for an owner, as in Options, unless that owner has it already.
func CreateEmpty(ctx context.Context, client *pinot.Client, spec dataset.Spec, owner string, waiting func(note string)) error {
	config := spec.TableConfig()
	config.Metadata.CustomConfigs[ownerKey] = owner
	err := client.CreateTable(ctx, spec.Schema(), config, waiting)
	if problem.CodeOf(err) != problem.Conflict {
		return err
	}
	switch table, lookupErr := client.Table(ctx, spec.Name); {
	case lookupErr != nil:
		return err
	case ownerOf(table) != owner:
		return nameTaken(spec.Name)
	default:
		return nil
	}
}

// CheckOwner returns an error unless the table exists and was created for this owner.
func CheckOwner(ctx context.Context, client *pinot.Client, name, owner string) error {
	table, err := client.Table(ctx, name)
	if problem.CodeOf(err) == problem.NotFound || err == nil && ownerOf(table) != owner {
		return problem.New(problem.Conflict, "The cluster no longer has the table %s that this dataset created. "+
			"Add a file to the dataset, which creates the table again, or delete the dataset.", name)
	}
	return err
}
