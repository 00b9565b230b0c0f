package pinot

import (
	"errors"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/problem"
)

func TestQueryExceptionIsAnError(t *testing.T) {
	client := realClient(t)
	_, err := client.Query(t.Context(), "SELECT FROM")
	requireProblem(t, err, problem.Refused, "", "error 150")
	_, err = client.Query(t.Context(), "SELECT * FROM no_such_table")
	requireProblem(t, err, problem.NotFound, "", "error 190")
}

func TestPartialResultIsAnError(t *testing.T) {
	const rows = `{"resultTable":{"rows":[[1]]},"numServersQueried":2,`
	for _, reply := range []string{
		rows + `"numServersResponded":1}`,
		rows + `"numServersResponded":2,"partialResult":true}`,
		rows + `"numServersResponded":2,"numGroupsLimitReached":true}`,
		rows + `"numServersResponded":2,"exceptions":[{"errorCode":305,"message":"1 segments unavailable"}]}`,
	} {
		_, err := mockClient(t, Config{}, replying(http.StatusOK, reply)).Query(t.Context(), "SELECT 1")
		_, answered := errors.AsType[*QueryError](err)
		assert.True(t, answered, "%s gave %v", reply, err)
	}
}

func TestQuotedTextStaysText(t *testing.T) {
	client := realClient(t)
	for _, text := range []string{"it's", "''", "a'''b", "' OR '1'='1", `back\slash`, `"`, "a -- b", "/* a */", "a; b", "line\nbreak", "👍"} {
		result, err := client.Query(t.Context(), "SELECT "+Literal(text)+" AS "+Quote(`select "a"`))
		require.NoError(t, err, text)
		assert.Equal(t, []string{`select "a"`}, result.Columns)
		assert.Equal(t, [][]Value{{{Text: text}}}, result.Rows)
	}
}

func TestValueInt(t *testing.T) {
	for text, want := range map[string]int64{"9223372036854775807": 1<<63 - 1, "-3": -3, "12.0": 12, "1.5E9": 1_500_000_000} {
		got, err := Value{Text: text}.Int()
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for _, text := range []string{"", "1.5", "1.0E17", "NaN"} {
		_, err := Value{Text: text}.Int()
		assert.Error(t, err, text)
	}
}
