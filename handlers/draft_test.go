package handlers_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/dataset"
	"decant/service"
	"decant/web"
)

func TestADraftHoldsOnlyWhatWasChanged(t *testing.T) {
	s, c := signedIn(t)
	id := s.draftWith(t, "orders.csv", ordersCSV)
	edit := func(field, verb string, pairs ...string) []dataset.Column {
		t.Helper()
		require.Equal(t, http.StatusOK, c.post(columnAction(id, field, verb), pairs...).status)
		return s.spec(t, id).Mapping.Columns
	}
	assert.Empty(t, edit("city", "", "shown_name", "city", "name", "city", "type", "", "role", ""))
	assert.Empty(t, edit("price", "/options", "null_values", "", "default", "", "decimal_mark", "", "padded", "false", "encoding", ""))
	assert.Equal(t, []dataset.Column{{Source: "quantity", Type: batch.Double}},
		edit("quantity", "", "shown_name", "quantity", "name", "quantity", "type", "DOUBLE", "role", ""))
	assert.Empty(t, edit("quantity", "/reset"))
	assert.Equal(t, []dataset.Column{{Source: "city", Drop: true}}, edit("city", "/drop"))
	assert.Empty(t, edit("city", "/restore"))
	assert.Equal(t, []dataset.Column{{Source: "city", NullValues: []string{"Oslo", "n/a"}, Default: new("?"), Split: " ", Trim: true}},
		edit("city", "/options", "null_values", "Oslo, n/a", "default", "?", "split", " ", "trim", "false", "trim", "true"))
	assert.True(t, s.spec(t, id).Mapping.AddFields)
}

func TestTableSettingsFollowTheirColumn(t *testing.T) {
	s, c := signedIn(t)
	id := s.draftWith(t, "orders.csv", ordersCSV)
	require.Equal(t, http.StatusOK, c.post(web.DraftPath(id)+"/table?step=table", "table.sorted_column", "city").status)
	require.Equal(t, http.StatusOK, c.post(columnAction(id, "city", ""), "shown_name", "city", "name", "town").status)
	assert.Equal(t, "town", s.spec(t, id).Table.SortedColumn)
	require.Equal(t, http.StatusOK, c.post(columnAction(id, "city", "/drop"), "shown_name", "town").status)
	assert.Empty(t, s.spec(t, id).Table.SortedColumn)
}

func TestARefusedEditIsShownAtItsFieldAndNotSaved(t *testing.T) {
	s, c := signedIn(t)
	id := s.draftWith(t, "orders.csv", ordersCSV)
	draft, before := web.DraftPath(id), s.spec(t, id)
	options := func(field string) string {
		return columnAction(id, field, "/options") + "&open=" + string(web.KeyOf(dataset.Column{Source: field}))
	}
	for _, test := range []struct {
		path, name, value string
		others            []string
	}{
		{draft + "/table?step=table", "name", "my table", nil},
		{draft + "/table?step=table", "table.replication", "many", nil},
		{draft + "/table?step=table", "mapping.time_zone", "Mars/Olympus", nil},
		{draft + "/table?step=table", "mapping.max_rejected", "a few", nil},
		{draft + "/reader?step=reader", "reader.skip_lines", "-2", []string{"reader.header", ""}},
		{columnAction(id, "city", ""), "name", "9 lives", []string{"shown_name", "city"}},
		{columnAction(id, "city", ""), "role", "metric", nil},
		{options("created_at"), "time_format", "yyyy-MM-dd 'T", nil},
		{options("quantity"), "default", "plenty", []string{"encoding", ""}},
		{draft + "/columns?step=columns&open=expression", "expression", "price * quantiti", []string{"name", "total"}},
		{draft + "/columns?step=columns&open=path", "from_path", "(oops", []string{"name", "origin"}},
		{draft + "/filter?step=columns&open=filter", "expression", "price >", nil},
	} {
		t.Run(test.name+"="+test.value, func(t *testing.T) {
			got := c.post(test.path, append(test.others, test.name, test.value)...)
			require.Equal(t, http.StatusUnprocessableEntity, got.status)
			assert.Regexp(t, `name="`+test.name+`"[^>]*aria-invalid="true"`, got.body)
			assert.Contains(t, got.text(), test.value)
			assert.Equal(t, before, s.spec(t, id))
		})
	}
}

func TestTheReaderShowsWhatItFoundAndTakesAnyDelimiter(t *testing.T) {
	s, c := signedIn(t)
	id := s.draftWith(t, "report.csv", "Quarterly report\n\nid;name;size\n1;a~b;3\n2;c~d;4\n3;e~f;5\n")
	page := c.get(web.DraftPath(id) + "/reader")
	assert.Contains(t, page.body, "Semicolon (detected)")
	assert.Contains(t, page.body, "Quarterly report")

	action := web.DraftPath(id) + "/reader?step=reader"
	assert.Contains(t, c.post(action, "reader.delimiter", "other").body, `value="other" selected`)
	c.post(action, "reader.delimiter", "other", "reader.delimiter_other", "~")
	assert.Equal(t, dataset.Reader{Delimiter: "~"}, s.spec(t, id).Reader)
	c.post(web.DraftPath(id) + "/reader/reset?step=reader")
	assert.Zero(t, s.spec(t, id).Reader)
}

func TestADraftThatNoLongerFitsItsFilesCanBeMended(t *testing.T) {
	s, c := signedIn(t)
	id := s.draftWith(t, "orders.csv", ordersCSV)
	draft := web.DraftPath(id)
	require.Equal(t, http.StatusOK, c.post(draft+"/columns?step=columns&open=expression", "name", "total", "expression", "price * quantity").status)
	stored, err := s.Service.Draft(t.Context(), s.Admin, id)
	require.NoError(t, err)
	c.post(draft + "/files/" + stored.Uploads[0].ID + "/remove?step=source")
	c.upload(draft+"/files", c.csrf, "people.csv", "name,age\nAda,36\nBo,41\n")

	assert.Contains(t, c.get(draft+"/columns").body, "Your choices so far")
	assert.Contains(t, c.post(draft+"/mapping/reset?step=columns").body, "<td class=\"\">Ada</td>")
}

func TestAnUnreadableFileIsNamedAndBlocksTheLaunch(t *testing.T) {
	s, c := signedIn(t)
	draft := web.DraftPath(s.draftWith(t, "photo.png", "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR"+strings.Repeat("\x00\x01\xfe", 200)))
	assert.Regexp(t, `(?s)id="obstacles".*photo\.png`, c.get(draft+"/source").body)
	assert.Regexp(t, `id="launch-button"[^>]*disabled`, c.get(draft+"/review").body)
	assert.Equal(t, http.StatusUnprocessableEntity, c.post(draft+"/launch?step=review").status)
}

func TestAnUploadWithoutAFileLeavesNoDraft(t *testing.T) {
	s, c := signedIn(t)
	assert.Contains(t, c.upload("/drafts/files", c.csrf).body, "No file arrived")
	drafts, err := s.Service.Drafts(t.Context(), s.Admin, service.Paging{})
	require.NoError(t, err)
	assert.Empty(t, drafts.Items)
}

func TestReviewWarnsOfRejectsOverTheBudget(t *testing.T) {
	s, c := signedIn(t)
	id := s.draftWith(t, "orders.csv", ordersCSV+"4,75002,Paris,many,1.00,2024-03-04 09:15:00\n")
	assert.Contains(t, c.post(columnAction(id, "quantity", ""), "type", "INT").body, "Rejects 1 row")
	assert.NotContains(t, c.get(web.DraftPath(id)+"/review").body, "over the error budget")
	c.post(web.DraftPath(id)+"/table?step=table", "mapping.max_rejected", "0")
	assert.Contains(t, c.get(web.DraftPath(id)+"/review").body, "over the error budget")
}

func wideCSV(columns, rows int) string {
	var content strings.Builder
	for row := range rows + 1 {
		for column := range columns {
			if column > 0 {
				content.WriteByte(',')
			}
			if row == 0 {
				fmt.Fprintf(&content, "measure_%d", column)
			} else {
				fmt.Fprint(&content, row*column%997)
			}
		}
		content.WriteByte('\n')
	}
	return content.String()
}

func TestHundredsOfColumnsComeAPageAtATime(t *testing.T) {
	s, c := signedIn(t)
	columns := web.DraftPath(s.draftWith(t, "wide.csv", wideCSV(420, 200))) + "/columns"
	first := c.get(columns).body
	assert.Equal(t, 50, strings.Count(first, "data-column="))
	assert.Less(t, len(first), 600_000)
	assert.Contains(t, c.get(columns+"?page=99").body, "Columns 401 to 420 of 420")
	found := c.get(columns + "?q=MEASURE_377").body
	assert.Equal(t, 1, strings.Count(found, "data-column="))
	assert.Contains(t, found, `<tr><td class="number">754</td></tr>`, "the preview follows the search")
}
