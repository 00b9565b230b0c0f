package writes

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"decant/batch"
	"decant/dataset"
	"decant/formats"
	"decant/ingest"
)

const maxExampleBytes = 8 << 10

// Example returns the first record of a sample that the Spec accepts, as a JSON object, or "" if there is no short one.
func Example(ctx context.Context, sample ingest.Input, spec dataset.Spec, tempDir string) (string, error) {
	file, err := sample.Open(ctx)
	if err != nil {
		return "", err
	}
	defer file.Close()
	reader, err := formats.Open(sample.Name, file, formats.Options(spec.Reader), tempDir)
	if err != nil {
		return "", err
	}
	defer reader.Close()
	var records batch.Records
	if reader.Next(&records) != nil {
		return "", nil //nolint:nilerr // a sample without rows has no example
	}
	const tries = 20
	for row := range min(records.Len(), tries) {
		text := objectOf(&records, row)
		if rows, err := Read(spec, Body{Data: []byte(text)}, time.Now(), tempDir); err == nil && rows.Receipt.Loaded > 0 && len(text) <= maxExampleBytes {
			return text, nil
		}
	}
	return "", nil
}

func objectOf(records *batch.Records, row int) string {
	var members []string
	for i, field := range records.Fields {
		cell := records.Columns[i][row]
		value := string(cell.In(records.Data))
		switch cell.Kind() {
		case batch.NullCell:
			continue
		case batch.TextCell, batch.StringCell, batch.TimeCell, batch.BinaryCell:
			value = quoted(value)
		}
		members = append(members, quoted(field.Name)+": "+value)
	}
	return "{" + strings.Join(members, ", ") + "}"
}

func quoted(text string) string {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) //nolint:errchkjson // strings always encode
	return strings.TrimSuffix(encoded.String(), "\n")
}
