package formats_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/htmlindex"

	"decant/formats"
)

func encode(t *testing.T, name, text string) string {
	t.Helper()
	encoding, err := htmlindex.Get(name)
	require.NoError(t, err)
	encoded, err := encoding.NewEncoder().String(text)
	require.NoError(t, err)
	return encoded
}

func TestUTF16WithAndWithoutMark(t *testing.T) {
	for _, name := range []string{"utf-16le", "utf-16be"} {
		for _, mark := range []string{"", "\uFEFF"} {
			got := read(t, encode(t, name, mark+"id\tname\r\n1\t配送 👍\r\n"), formats.Options{})
			assert.Equal(t, "id¦name¶1¦配送 👍", got.table())
			assert.Equal(t, name, got.info.Dialect.Encoding)
			assert.Equal(t, "a¶é", read(t, encode(t, name, mark+`[{"a":"é"}]`), formats.Options{}).table())
		}
	}
}

func TestCodePagesAreToldApart(t *testing.T) {
	for _, c := range [][2]string{
		{"windows-1252", "Zoë"}, {"windows-1252", "Crème brûlée,España,Søren,São João"}, {"windows-1252", "“Größe” – 5 €,12 m²,3 °C,£4"},
		{"windows-1252", "ÉCOLE,MÜNCHEN,ÅLESUND,ÆRØ"}, {"windows-1252", "così,più,città,perché"}, {"windows-1252", "Þórður,Sigríður,Mývatn"},
		{"windows-1252", "é,è,à,ü,ö"}, {"windows-1252", "Jyväskylä,Hämeenlinna,Äänekoski,pääkaupunki"},
		{"windows-1250", "Łódź,Kraków,Gdańsk,Białystok,Częstochowa"}, {"windows-1250", "Plzeň,České Budějovice,Děčín,Havířov,Vyškov,Žďár,Mýto"},
		{"windows-1254", "İstanbul,Diyarbakır,Eskişehir,Muğla"}, {"windows-1251", "Москва,Новосибирск,Казань"}, {"windows-1251", "МОСКВА,САМАРА,ОМСК"},
		{"koi8-r", "Москва,Новосибирск,Казань"}, {"windows-1253", "Αθήνα,Θεσσαλονίκη,Πάτρα,Ηράκλειο"}, {"windows-1255", "ירושלים,תל אביב,חיפה,באר שבע"},
		{"windows-1256", "القاهرة,الرياض,بيروت,دمشق"}, {"shift_jis", "東京都,大阪府,さいたま市,コーヒー"}, {"gbk", "北京市,上海市,广州,深圳,重庆,天津"},
		{"euc-kr", "서울특별시,부산,인천,대구"}, {"big5", "台北市,高雄市,新竹縣,花蓮"},
	} {
		words := strings.Split(c[1], ",")
		text := "name,n\n" + strings.Join(words, ",1\n") + ",1\n"
		got := read(t, encode(t, c[0], text), formats.Options{})
		assert.Equal(t, "name¦n¶"+strings.Join(words, "¦1¶")+"¦1", got.table())
		assert.Equal(t, c[0], got.info.Dialect.Encoding)
		assert.Contains(t, strings.Join(got.info.Warnings, ""), c[0])
	}
}

func TestCodePageIsFoundLongAfterTheSample(t *testing.T) {
	got := read(t, "id,name\n"+strings.Repeat("1,plain\n", 300_000)+"2,caf\xE9\n", formats.Options{})
	assert.Equal(t, []string{"2", "café"}, got.rows[300_000])
	assert.Equal(t, "windows-1252", got.info.Dialect.Encoding)
}

func TestDamagedTextIsAFault(t *testing.T) {
	for name, text := range map[string]string{
		"after good UTF-8":  "id,name\n1,Zoë\n2,caf\xE9\n3,Köln\n",
		"before good UTF-8": "id,name\n1,Ann\n2,caf\xE9\n3,Köln\n",
		"with a mark":       "\uFEFFid,name\n1,Ann\n2,caf\xE9\n3,Bob\n",
		"half a pair":       encode(t, "utf-16le", "\uFEFFid,name\n1,Ann\n2,caf") + "\x00\xD8" + encode(t, "utf-16le", "\n3,Bob\n"),
		"JSON":              "{\"a\":\"ë\"}\n{\"a\":\"ö\"}\n{\"a\":\"caf\xE9\"}\n",
	} {
		t.Run(name, func(t *testing.T) {
			got := read(t, text, formats.Options{})
			assert.Len(t, got.rows, 2)
			require.Equal(t, []int64{3}, got.faultLines())
			assert.Contains(t, got.faults[0].Text, `caf\x`)
		})
	}
}

func TestForcedEncoding(t *testing.T) {
	assert.Equal(t, "name¶й", read(t, "name\n\xE9\n", formats.Options{Encoding: "cp1251"}).table())
	assert.Equal(t, []int64{2}, read(t, "name\n\xE9\n", formats.Options{Encoding: "utf-8"}).faultLines())
}
