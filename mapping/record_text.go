package mapping

import (
	"bytes"
	"encoding/hex"
	"encoding/json"

	"decant/batch"
)

// recordText spells one record as a JSON object, so that a person can see a rejected row whole.
func recordText(records *batch.Records, row int) string {
	text := []byte{'{'}
	for i, field := range records.Fields {
		cell := records.Columns[i][row]
		if cell.Kind() == batch.NullCell {
			continue
		}
		if len(text) > 1 {
			text = append(text, ',')
		}
		text = append(appendJSONString(text, []byte(field.Name)), ':')
		switch value := cell.In(records.Data); cell.Kind() {
		case batch.NumberCell, batch.BoolCell, batch.ObjectCell, batch.ArrayCell:
			text = append(text, value...)
		case batch.BinaryCell:
			text = appendJSONString(text, hex.AppendEncode(nil, value))
		default:
			text = appendJSONString(text, value)
		}
	}
	return string(append(text, '}'))
}

func appendJSONString(dst, text []byte) []byte {
	buffer := bytes.NewBuffer(dst)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(string(text)) //nolint:errchkjson // a string always encodes
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
}
