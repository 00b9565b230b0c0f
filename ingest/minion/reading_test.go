package minion

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/dataset"
	"decant/formats"
	"decant/pinot"
	"decant/problem"
)

// readingOf judges a file for a Mapping that stores each of its fields as text.
func readingOf(name, content string, release pinot.Capabilities) (reading Reading, obstacle string, err error) {
	reader, err := formats.Open(name, strings.NewReader(content), formats.Options{}, "")
	if err != nil {
		return reading, "", err
	}
	defer reader.Close()
	var records batch.Records
	if err := reader.Next(&records); err != nil {
		return reading, "", err
	}
	file := File{Name: "s3://bucket/" + name, Info: reader.Info(), Head: []byte(content[:min(len(content), HeadBytes)])}
	var m dataset.Mapping
	for _, field := range records.Fields {
		file.Fields, m.Columns = append(file.Fields, field.Name), append(m.Columns, dataset.Column{Name: field.Name, Type: batch.String})
	}
	reading, obstacle = ReadingOf(file, m, release)
	return reading, obstacle, nil
}

func TestWhatAMinionWouldMisreadIsRefused(t *testing.T) {
	const plain = "id,city\n1,Graz\n2,Linz\n"
	for _, c := range []struct{ name, content, onOlder, onNewer string }{
		{"a.csv", plain, "", ""},
		{"a.json", `{"id":1}` + "\n" + `{"id":2}` + "\n", "", ""},
		{"list.json", `[{"id":1},{"id":2}]`, "", ""},
		{"tabs.csv", strings.ReplaceAll(plain, ",", "\t"), "only CSV with commas", ""},
		{"semicolon.csv", "id,city\n1,Graz\n2,Linz\n3,a;b\n", "cuts at each semicolon", ""},
		{"padded.csv", plain + "3,Wien \n", "outer spaces", ""},
		{"a b.csv", plain, "in its name", "in its name"},
		{"a[1].csv", plain, "in its name", "in its name"},
		{"a.csv.gz", plain, "must end in .gz", "must end in .gz"},
		{"marked.csv", "\ufeff" + plain, "byte order mark", "byte order mark"},
		{"latin.csv", plain + "3,K\xf6ln\n", "UTF-8", "UTF-8"},
		{"bare.csv", "1,2.5\n2,3.5\n3,4.5\n", "no header", "no header"},
		{"titled.csv", "Cities of Austria\n\n" + plain, "line 1", "line 1"},
		{"wrapped.json", "{\n\"rows\": [{\"id\":1},\n{\"id\":2}]\n}", "neither", "neither"},
	} {
		for release, want := range map[pinot.Capabilities]string{{Version: "0.11.0"}: c.onOlder, {Version: "1.5.1", MinionReaderOptions: true}: c.onNewer} {
			_, obstacle, err := readingOf(c.name, c.content, release)
			require.NoError(t, err)
			if want == "" {
				assert.Empty(t, obstacle, "%s on %s", c.name, release.Version)
			} else {
				assert.Contains(t, obstacle, want, "%s on %s", c.name, release.Version)
			}
		}
	}
}

func TestTableSettingsThatMinionsIgnoreAreRefusedAtTheirFields(t *testing.T) {
	var fields []string
	for _, fault := range problem.All(CheckTable(dataset.Table{SortedColumn: "a", Partition: dataset.Partition{Column: "b"}, Dimension: true})) {
		fields = append(fields, fault.Field)
	}
	assert.Equal(t, []string{"table.sorted_column", "table.partition", "table.dimension"}, fields)
}

func FuzzReadingOf(f *testing.F) {
	f.Add([]byte("id;city\n1;'a''b'\n#note\n"), true)
	f.Fuzz(func(t *testing.T, content []byte, newer bool) {
		reading, obstacle, err := readingOf("a", string(content), pinot.Capabilities{MinionReaderOptions: newer})
		if err == nil && obstacle == "" && reading.Format == formats.CSV {
			assert.Equal(t, newer, reading.Options["stopOnError"] == "true", "a reader that takes options drops bad lines unless told")
		}
	})
}
