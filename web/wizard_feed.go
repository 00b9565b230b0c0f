package web

// PasteForm is the id of the form that takes sample rows.
const PasteForm = "paste"

// written reports whether the rows will come through the Write API, so that the draft's files are only a sample.
func (w *Wizard) written() bool { return w.Draft.Spec.Writes.Enabled && w.creates() }

// fed reports whether launching creates a table that rows flow into later, as opposed to loading any.
func (w *Wizard) fed() bool { return w.written() || w.streamed() }

func (w *Wizard) launchLabel() string {
	if w.fed() {
		return "Create the table"
	}
	return "Start the load"
}
