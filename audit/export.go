package audit

import (
	"encoding/csv"
	"encoding/json"
	"io"
	"iter"
	"strings"
	"time"

	"decant/wording"
)

// WriteCSV writes entries so that a spreadsheet reads every cell as text.
func WriteCSV(out io.Writer, entries iter.Seq2[Entry, error]) error {
	file := csv.NewWriter(out)
	// The byte order mark tells Excel that this is UTF-8. The writer keeps its first error, for Error to report.
	_ = file.Write([]string{
		"\ufeffid", "at", "team", "actor", "email", "token", "address", "request", "action", "outcome", "note", "object_kind", "object_id", "object_name", "changes",
	})
	for e, err := range entries {
		if err != nil {
			return err
		}
		changes := make([]string, len(e.Changes))
		for i, change := range e.Changes {
			changes[i] = change.String()
		}
		cells := []string{
			e.ID, e.At.UTC().Format(time.RFC3339Nano), e.TeamName, e.Actor, e.Email, e.Token, e.Address, e.Request, e.Action, string(e.Outcome), e.Note,
			e.ObjectKind, e.ObjectID, e.ObjectName, strings.Join(changes, "\n"),
		}
		for i, cell := range cells {
			cells[i] = wording.Inert(cell)
		}
		if err := file.Write(cells); err != nil {
			return err
		}
	}
	file.Flush()
	return file.Error()
}

// WriteJSON writes one array, with an entry on each line.
func WriteJSON(out io.Writer, entries iter.Seq2[Entry, error]) error {
	separator, end := "[\n", "[]\n"
	for entry, err := range entries {
		if err != nil {
			return err
		}
		line, err := json.Marshal(entry)
		if err != nil {
			return err
		}
		if _, err := io.WriteString(out, separator+string(line)); err != nil {
			return err
		}
		separator, end = ",\n", "\n]\n"
	}
	_, err := io.WriteString(out, end)
	return err
}
