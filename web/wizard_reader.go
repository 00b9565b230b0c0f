package web

import (
	"cmp"
	"slices"
	"strconv"

	"decant/formats"
	"decant/ingest"
)

// OtherChoice is the choice that defers to what is typed in the control with OtherSuffix after its name.
const (
	OtherChoice = "other"
	OtherSuffix = "_other"
)

func readerOptions(choices []formats.Choice) []option {
	options := make([]option, len(choices))
	for i, choice := range choices {
		options[i] = option(choice)
	}
	return options
}

func formatOptions() []option { return readerOptions(formats.Formats()) }

func encodingOptions() []option { return readerOptions(formats.Encodings()) }

func delimiterOptions() []option { return readerOptions(formats.Delimiters()) }

func quoteOptions() []option {
	return []option{{`"`, "Double quote"}, {"'", "Single quote"}, {"none", "None"}}
}

func escapeOptions() []option {
	return []option{{`"`, "Doubled quote"}, {`\`, "Backslash"}, {"none", "None"}}
}

func commentOptions() []option { return []option{{"#", "#"}, {"none", "None"}} }

func headerOptions() []option { return []option{{"true", "Yes"}, {"false", "No"}} }

func labelOf(options []option, value string) string {
	if i := slices.IndexFunc(options, func(o option) bool { return o.Value == value }); i >= 0 {
		return options[i].Label
	}
	return value
}

// detecting puts in front of the options the one that leaves the choice to Decant, and says what it found.
func detecting(options []option, chosen, found string) []option {
	label := "Detect"
	if chosen == "" && found != "" {
		label = labelOf(options, found) + " (detected)"
	}
	return append([]option{{"", label}}, options...)
}

// dialect is how the first CSV file was read, with "none" spelled out. It is empty if none was.
func (w *Wizard) dialect() (dialect ingest.Dialect, header string) {
	if w.report().Dialect == nil {
		return ingest.Dialect{}, ""
	}
	d := *w.Report.Dialect
	d.Delimiter, d.Quote = cmp.Or(d.Delimiter, "none"), cmp.Or(d.Quote, "none")
	d.Escape, d.Comment = cmp.Or(d.Escape, "none"), cmp.Or(d.Comment, "none")
	return d, strconv.FormatBool(d.Header)
}

// mayBe reports whether settings for one of the formats could matter. With no preview, any could.
func (w *Wizard) mayBe(names ...string) bool {
	return w.Report == nil || slices.ContainsFunc(w.Report.Files, func(f ingest.FileReport) bool { return slices.Contains(names, f.Format) })
}

func (w *Wizard) sheets() (all []string, read string) {
	for _, file := range w.report().Files {
		read = cmp.Or(read, file.Sheet)
		for _, sheet := range file.Sheets {
			if !slices.Contains(all, sheet) {
				all = append(all, sheet)
			}
		}
	}
	return all, read
}

func (w *Wizard) skipPlaceholder() string {
	if d := w.report().Dialect; d != nil {
		return number(d.SkippedLines) + " (detected)"
	}
	return "Detect"
}

func describeFile(file ingest.FileReport) string {
	text := fileFormat(file)
	if d := file.Dialect; d != nil {
		text += " · " + labelOf(delimiterOptions(), cmp.Or(d.Delimiter, "none")) + " · " + d.Encoding
		if !d.Header {
			text += " · no header"
		}
	}
	if file.Sheet != "" {
		text += " · sheet " + file.Sheet
	}
	return text + " · " + count(file.Read, "row") + " read"
}

func skippedTitle(file ingest.FileReport) string {
	if len(file.Skipped) >= formats.MaxSkippedLines {
		return "The first " + count(len(file.Skipped), "skipped line")
	}
	return count(len(file.Skipped), "line") + " skipped"
}

func optionalBool(value *bool) string {
	if value == nil {
		return ""
	}
	return strconv.FormatBool(*value)
}

func optionalInt(value *int) string {
	if value == nil {
		return ""
	}
	return strconv.Itoa(*value)
}
