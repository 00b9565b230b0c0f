package handlers

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"decant/dataset"
	"decant/problem"
	"decant/stream"
	"decant/web"
)

// editFormat takes the form as a whole: a control that it lacks is one that the messages' encoding has no use for.
func (s *site) editFormat(c echo.Context) error {
	return s.showOutcome(c, placeOf(c), web.FormatForm, s.editSpec(c, func(spec *dataset.Spec) error {
		format := stream.Format{Encoding: stream.Encoding(trimmed(c, "stream.format.encoding")), Framed: spec.Stream.Format.Framed}
		assign(c, "stream.format.envelope", &format.Envelope)
		allows := func(encoding stream.Encoding) bool { return format.Encoding == "" || format.Encoding == encoding }
		if spec.Stream.DescriptorFile = ""; allows(stream.Protobuf) {
			assign(c, "stream.format.message_type", &format.MessageType)
			assign(c, "stream.descriptor_file", &spec.Stream.DescriptorFile)
		}
		if allows(stream.Avro) || allows(stream.Protobuf) {
			format.Schema = strings.ReplaceAll(trimmed(c, "stream.format.schema"), "\r\n", "\n")
		}
		if allows(stream.CSV) {
			format.Delimiter = posted(c, "stream.format.delimiter")
			if header := trimmed(c, "stream.format.header"); header != "" {
				for name := range strings.SplitSeq(header, ",") {
					format.Header = append(format.Header, strings.TrimSpace(name))
				}
			}
		}
		spec.Stream.Format = format
		return nil
	}))
}

func (s *site) downloadDescriptorSet(c echo.Context) error {
	set, err := s.service.DescriptorSet(c.Request().Context(), actor(c), c.Param("id"))
	if err != nil {
		return err
	}
	c.Response().Header().Set(echo.HeaderContentDisposition, `attachment; filename="messages.desc"`)
	return c.Blob(http.StatusOK, echo.MIMEOctetStream, set)
}

func (s *site) editStream(c echo.Context) error {
	awaited := false
	err := s.editSpec(c, func(spec *dataset.Spec) error {
		settings := &spec.Stream
		awaited = assignChoice(c, "stream.start", &settings.Start)
		settings.Start = strings.TrimSpace(settings.Start)
		assign(c, "stream.variable_prefix", &settings.VariablePrefix)
		var faults problem.List
		assignAmount(c, &faults, "stream.offline_after_days", "days", &settings.OfflineAfterDays)
		assignAmount(c, &faults, "stream.flush_rows", "rows", &settings.FlushRows)
		assignAmount(c, &faults, "stream.flush_minutes", "minutes", &settings.FlushMinutes)
		if c.Request().PostForm.Has("stream.mode") {
			assignMode(c, spec)
		}
		return faults.Err()
	})
	if err == nil && awaited {
		// The form stays as it is, with its box open for the time.
		return s.showWizard(c, c.Param("id"), placeOf(c), web.Form{ID: web.StreamForm, Values: c.Request().PostForm})
	}
	return s.showOutcome(c, placeOf(c), web.StreamForm, err)
}

// assignAmount is assign for a positive number, where an empty box means the default.
func assignAmount(c echo.Context, faults *problem.List, name, unit string, target *int) {
	if !c.Request().PostForm.Has(name) {
		return
	}
	text := trimmed(c, name)
	amount, err := strconv.Atoi(text)
	if *target = amount; text != "" && (err != nil || amount < 1) {
		faults.Add(name, "Enter a whole number of %s, from 1, or nothing.", unit)
	}
}

// assignMode keeps only the settings that the mode has, since the form still holds those of the mode before.
func assignMode(c echo.Context, spec *dataset.Spec) {
	settings, form := &spec.Stream, c.Request().PostForm
	assign(c, "stream.mode", &settings.Mode)
	spec.Table.PrimaryKey, settings.ComparisonColumn, settings.DeleteColumn, settings.Merge = nil, "", "", nil
	if settings.Mode.IsKeyed() {
		spec.Table.PrimaryKey = slices.Clone(form["table.primary_key"])
	}
	if settings.Mode.IsUpsert() {
		settings.OfflineAfterDays = 0
		assign(c, "stream.comparison_column", &settings.ComparisonColumn)
		assign(c, "stream.delete_column", &settings.DeleteColumn)
	}
	if settings.Mode != dataset.PartialUpsert {
		return
	}
	settings.Merge = map[string]dataset.MergeRule{}
	for name := range form {
		if column, isRule := strings.CutPrefix(name, web.MergePrefix); isRule && form.Get(name) != "" && spec.IsMerged(column) {
			settings.Merge[column] = dataset.MergeRule(form.Get(name))
		}
	}
}
