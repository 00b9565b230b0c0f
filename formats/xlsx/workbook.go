package xlsx

import (
	"encoding/xml"
	"errors"
	"path"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zip"

	"decant/formats/internal/source"
)

// maxEntries bounds the sheets, relationships and styles that are kept. Excel's own limits are far lower.
const maxEntries = 1 << 20

// workbook is what all sheets share.
type workbook struct {
	files  map[string]*zip.File
	meter  *source.Meter
	sheets []sheet
	// from1904 says that day 0 is 1904-01-01.
	from1904 bool
	styles   []style
	// Shared string i is strings[stringEnds[i]:stringEnds[i+1]].
	strings    string
	stringEnds []uint32
}

type sheet struct {
	name, part string
	hidden     bool
}

// relationship points from one part to another. kind is the last word of its type, such as "worksheet".
type relationship struct{ kind, target string }

var errTooManyEntries = errors.New("it has too many sheets or styles")

func openWorkbook(archive *zip.Reader, meter *source.Meter) (*workbook, error) {
	w := &workbook{files: map[string]*zip.File{}, meter: meter, stringEnds: []uint32{0}}
	for _, file := range archive.File {
		w.files[strings.ToLower(strings.ReplaceAll(file.Name, `\`, "/"))] = file
	}
	main := "xl/workbook.xml"
	if top, err := w.relationships(""); err == nil {
		for _, r := range top {
			if r.kind == "officeDocument" {
				main = r.target
			}
		}
	}
	related, err := w.relationships(main)
	if err != nil {
		return nil, err
	}
	if err := w.readSheetList(main, related); err != nil {
		return nil, err
	}
	parts := map[string]string{}
	for _, r := range related {
		if _, ok := w.files[strings.ToLower(r.target)]; ok {
			parts[r.kind] = r.target
		}
	}
	if name, ok := parts["styles"]; ok {
		if err := w.readStyles(name); err != nil {
			return nil, err
		}
	}
	if name, ok := parts["sharedStrings"]; ok {
		return w, w.readStrings(name)
	}
	return w, nil
}

// relationships returns those of a part by their ids.
func (w *workbook) relationships(of string) (map[string]relationship, error) {
	folder, name := path.Split(of)
	related := map[string]relationship{}
	return related, w.each(folder+"_rels/"+name+".rels", func(_ *part, e xml.StartElement) error {
		target := attribute(e, "Target")
		if !strings.HasPrefix(target, "/") {
			target = path.Join(folder, target)
		}
		related[attribute(e, "Id")] = relationship{kind: path.Base(attribute(e, "Type")), target: strings.TrimPrefix(target, "/")}
		if len(related) > maxEntries {
			return errTooManyEntries
		}
		return nil
	})
}

func (w *workbook) readSheetList(main string, related map[string]relationship) error {
	return w.each(main, func(_ *part, e xml.StartElement) error {
		switch e.Name.Local {
		case "workbookPr":
			if flag := attribute(e, "date1904"); flag == "1" || flag == "true" {
				w.from1904 = true
			}
		case "sheet":
			if r := related[attribute(e, "id")]; r.kind == "worksheet" {
				state := attribute(e, "state")
				w.sheets = append(w.sheets, sheet{name: unescape(attribute(e, "name")), part: r.target, hidden: state != "" && state != "visible"})
			}
		}
		if len(w.sheets) > source.MaxArchiveMembers {
			return errTooManyEntries
		}
		return nil
	})
}

func (w *workbook) readStyles(name string) error {
	codes := map[int]string{}
	section := ""
	return w.each(name, func(p *part, e xml.StartElement) error {
		id, _ := strconv.Atoi(attribute(e, "numFmtId")) // absent means General
		switch {
		case p.depth == 2:
			section = e.Name.Local
		case section == "numFmts" && e.Name.Local == "numFmt":
			code := attribute(e, "formatCode")
			codes[id] = code[:min(len(code), 255)]
		case section == "cellXfs" && e.Name.Local == "xf":
			code, custom := codes[id]
			if !custom {
				code = builtInFormat(id)
			}
			w.styles = append(w.styles, styleOf(code))
		}
		if len(codes)+len(w.styles) > maxEntries {
			return errTooManyEntries
		}
		return nil
	})
}

func (w *workbook) readStrings(name string) error {
	var all strings.Builder
	var text []byte
	err := w.each(name, func(p *part, e xml.StartElement) (err error) {
		if e.Name.Local != "si" {
			return nil
		}
		if text, err = p.text(text[:0], "si"); err != nil {
			return err
		}
		for next, more := text, true; more; next, more = p.plainString() {
			all.WriteString(unescape(string(next)))
			if w.stringEnds = append(w.stringEnds, uint32(all.Len())); all.Len()+4*len(w.stringEnds) > source.MaxBlockBytes {
				return source.BlockTooLarge("the workbook's text", "Save the sheet as CSV.")
			}
		}
		return nil
	})
	w.strings = all.String()
	return err
}
