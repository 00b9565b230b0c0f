package lake

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"

	"decant/batch"
	"decant/connectors/objectstore"
	"decant/formats"
)

// EachRecord decodes the records of a Parquet or Avro file of a log, as if each were a JSON object.
func EachRecord[T any](ctx context.Context, s Storage, object objectstore.Object, format string, visit func(T) error) error {
	file := s.File(object)
	content, err := file.Open(ctx)
	if err != nil {
		return err
	}
	defer content.Close()
	return DecodeRecords(file.Name, content, format, visit)
}

// DecodeRecords is EachRecord for a file that is open.
func DecodeRecords[T any](name string, content formats.File, format string, visit func(T) error) error {
	reader, err := formats.Open(name, content, formats.Options{Format: format}, "")
	if err != nil {
		return err
	}
	defer reader.Close()
	var text []byte
	return eachBatch(name, reader, func(records *batch.Records) error {
		for row := range records.Len() {
			text = append(text[:0], '{')
			for i, column := range records.Columns {
				if i > 0 {
					text = append(text, ',')
				}
				text = append(appendQuoted(text, []byte(records.Fields[i].Name)), ':')
				text = appendJSON(text, column[row].Kind(), column[row].In(records.Data))
			}
			var record T
			if err := json.Unmarshal(append(text, '}'), &record); err != nil {
				return err
			}
			if err := visit(record); err != nil {
				return err
			}
		}
		return nil
	})
}

// eachBatch reads a file of which no record may be lost.
func eachBatch(name string, reader formats.Reader, visit func(*batch.Records) error) error {
	var records batch.Records
	for {
		if err := reader.Next(&records); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if len(records.Faults) > 0 {
			return Damaged(name, errors.New(records.Faults[0].Cause))
		}
		if err := visit(&records); err != nil {
			return Damaged(name, err)
		}
	}
}

func appendQuoted(dst, text []byte) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // It replaces what is not UTF-8, and says so.
	return dst
}

// appendJSON spells a cell as the readers do within a nested value.
func appendJSON(dst []byte, kind batch.Kind, text []byte) []byte {
	switch {
	case kind == batch.NullCell:
		return append(dst, "null"...)
	case kind == batch.BinaryCell:
		return append(hex.AppendEncode(append(dst, '"'), text), '"')
	case kind == batch.BoolCell, kind == batch.ObjectCell, kind == batch.ArrayCell, kind == batch.NumberCell && text[len(text)-1] <= '9':
		return append(dst, text...)
	}
	return appendQuoted(dst, text)
}

// fetchesAtOnce is how many small files are asked for side by side.
const fetchesAtOnce = 8

// InOrder fetches a few items at a time, and applies the results in the items' order.
func InOrder[Item, Result any](ctx context.Context, items []Item, fetch func(context.Context, Item) (Result, error), apply func(Item, Result) error) error {
	for len(items) > 0 {
		round := items[:min(len(items), fetchesAtOnce)]
		results := make([]Result, len(round))
		group, groupCtx := errgroup.WithContext(ctx)
		for i, item := range round {
			group.Go(func() (err error) {
				results[i], err = fetch(groupCtx, item)
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
		for i, item := range round {
			if err := apply(item, results[i]); err != nil {
				return err
			}
		}
		items = items[len(round):]
	}
	return nil
}
