package syncs

import (
	"context"

	"decant/connectors"
	"decant/ingest"
)

// Reopen returns inputs that InputsOf gave in another process, ready to be read here until ctx ends.
func Reopen(ctx context.Context, source connectors.Reopener, inputs []ingest.Input) []ingest.Input {
	files := make([]connectors.File, len(inputs))
	for i, input := range inputs {
		files[i] = source.Reopen(input.Name, input.Version, input.Size)
	}
	return readAhead(ctx, InputsOf(files))
}
