package service_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/service"
)

func TestACursorOutlastsChangesToItsList(t *testing.T) {
	t.Parallel()
	itself := func(name string) string { return name }
	for _, test := range []struct {
		order               service.Order[string]
		first, later, after []string
	}{
		{service.Ascending(itself), []string{"b", "d"}, []string{"a", "h", "e", "f"}, []string{"e", "f", "h"}},
		{service.Descending(itself), []string{"h", "f"}, []string{"z", "b", "d", "e"}, []string{"e", "d", "b"}},
		{service.Ascending(itself), []string{"b", "d"}, []string{"b"}, []string{}},
	} {
		page, err := test.order.Page([]string{"f", "b", "h", "d"}, service.Paging{Limit: 2})
		require.NoError(t, err)
		assert.Equal(t, test.first, page.Items)
		page, err = test.order.Page(test.later, service.Paging{Cursor: page.NextCursor})
		require.NoError(t, err)
		assert.Equal(t, service.Page[string]{Items: test.after}, page)
	}
}
