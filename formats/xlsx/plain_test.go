package xlsx

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"decant/formats/internal/source"
)

// requireSameRows compares with a buffer too small to hold a plain cell with a value, which leaves them to encoding/xml.
func requireSameRows(t *testing.T, cells string) {
	read := func(bufferBytes int) (rows []row, failure string) {
		content := strings.NewReader("<worksheet><sheetData><row>" + cells + "</row></sheetData></worksheet>")
		book := &workbook{meter: &source.Meter{File: content}, styles: []style{{}, {date: true}}, strings: "shared", stringEnds: []uint32{0, 6}}
		sheet := sheetReader{workbook: book, part: newPart(content, nil, bufferBytes)}
		for {
			next, err := sheet.next()
			if err != nil {
				_, reason, _ := strings.Cut(err.Error(), "XML syntax error on line ")
				return rows, strings.TrimSuffix(err.Error(), reason)
			}
			rows = append(rows, next)
		}
	}
	wantRows, wantFailure := read(0)
	rows, failure := read(4096)
	require.Equal(t, wantRows, rows, cells)
	require.Equal(t, wantFailure, failure, cells)
}

var cellSpellings = []string{
	`<c><v>12.50</v></c>`, `<c s="1"><v>45000</v></c>`, `<c t="s"><v>0</v></c>`, `<c r="Z1" s="0" t="b"><v>1</v></c>`, `<c s="1"/>`, `<c t="n" s="1"><v>1</v></c>`,
	`<c t="inlineStr"><is><t>größe _x000A_ "x"</t></is></c>`, `<c t="inlineStr"><is><t>a &amp; b</t></is></c>`, "<c t=\"str\"><v>a\r\nb</v></c>",
	`<c><f>A1</f><v>3</v></c>`, `</row><row>`, `</row><row/>`,
}

func TestPlainCellsAreReadAsTheLibraryReadsThem(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 2000 {
		var cells []byte
		for range 6 {
			cells = append(cells, cellSpellings[random.IntN(len(cellSpellings))]...)
		}
		if damage := "<>/\"&x \x00\xFF"; random.IntN(2) == 0 {
			cells[random.IntN(len(cells))] = damage[random.IntN(len(damage))]
		}
		requireSameRows(t, string(cells))
	}
}

func TestOnlyAPlainStringIsTakenFromTheBuffer(t *testing.T) {
	p := newPart(strings.NewReader("<sst><si/><si><t>größe</t></si><si><t>a &amp; b</t></si></sst>"), nil, 4096)
	for range 3 {
		_, err := p.token()
		require.NoError(t, err)
	}
	text, _ := p.plainString()
	require.Equal(t, "größe", string(text))
	_, ok := p.plainString()
	require.False(t, ok)
	_, err := p.token()
	require.NoError(t, err)
	text, err = p.text(nil, "si")
	require.NoError(t, err)
	require.Equal(t, "a & b", string(text))
}

func FuzzPlainCells(f *testing.F) {
	for _, spelling := range cellSpellings {
		f.Add(cellSpellings[0] + spelling)
	}
	f.Fuzz(requireSameRows)
}
